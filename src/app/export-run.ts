import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { writePrivateFile } from "../adapters/private-files.ts";
import { groupBy } from "../core/collections.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import type { Tables } from "../core/ports/store.ts";
import { sourcesOf } from "../core/references/source.ts";
import type { Call } from "../core/run/call.ts";
import type { RunRecord } from "../core/run/record.ts";
import { MASK } from "../core/secrets/secrets.ts";
import { stageFiles } from "../judges/conversation/sj.ts";
import type { Assize } from "./open.ts";
import { attemptsOf } from "./runs.ts";

interface File {
  /** Within the folder. */
  name: string;
  text: string | Uint8Array;
}

/** Writes a run's stage files into a folder, and its work log under `work/`. It gives the names written. */
export async function exportRun(assize: Assize, run: RunRecord, folder: string): Promise<string[]> {
  const files = [...(await workFiles(assize, run)), ...stageFiles(run), ...(await sourceFiles(assize.store, run))];
  if (run.regroup) files.push({ name: `regroup-${run.regroup.version}.json`, text: jsonText(run.regroup) });
  const names = files.map(({ name }) => name);
  try {
    await mkdir(join(folder, "work"), { recursive: true });
    // A reader takes every stage file in a folder to be of one run.
    const stranger = (await readdir(folder)).find((name) => name.endsWith(".sj") && !names.includes(name));
    if (stranger) throw new Error(`it holds ${stranger}, of another run. Name a new folder.`);
    for (const { name, text } of files) writePrivateFile(join(folder, name), text);
  } catch (error) {
    throw new AssizeError("bad_usage", `cannot export to ${folder}: ${messageOf(error)}`, { cause: error });
  }
  return names;
}

/** The work logs of a run's own calls, and under `run-N/` those of the calls whose answers it took from run N. */
async function workFiles(assize: Assize, run: RunRecord): Promise<File[]> {
  const files = await logsOf(assize, run.run_id, "work", () => true);
  const taken = run.stages.flatMap(({ stage, reuse }) => reuse?.from.map((from) => ({ stage, ...from })) ?? []);
  for (const [number, own] of groupBy(taken, ({ run }) => run)) {
    const [earlier] = await assize.store.runs.of(run.conversation, { number });
    const isTaken = (call: Call) => own.some(({ stage, calls }) => stage === call.stage && calls.includes(call.key));
    if (earlier) files.push(...(await logsOf(assize, earlier.id, `work/run-${number}`, isTaken)));
  }
  return files;
}

/** For each attempt of some of a run's calls: what happened and, where a model was asked, its prompt. */
async function logsOf(assize: Assize, run: string, folder: string, isWanted: (call: Call) => boolean): Promise<File[]> {
  return (await attemptsOf(assize, run)).flatMap(({ call, attempt, work: { prompt, ...work } }) => {
    if (!isWanted(call)) return [];
    const stem = `${folder}/${call.stage}-${String(call.order + 1).padStart(3, "0")}-attempt${attempt}`;
    return [
      { name: `${stem}.json`, text: jsonText({ task: call.task, ...work }) },
      ...(prompt ? [{ name: `${stem}.prompt.md`, text: `${prompt.instructions}\n\n${prompt.material}\n` }] : []),
    ];
  });
}

/** For each reference: its manifest and, if it was saved, the text that evaluators read and its bytes, unless they hold a secret. */
async function sourceFiles(store: Tables, run: RunRecord): Promise<File[]> {
  const [stored] = await store.runs.get([run.run_id]);
  if (!stored) return [];
  const { hiding } = stored.spec;
  return sourcesOf(stored.spec).flatMap(({ fetched, ...source }) => {
    const { manifest, text } = concealValue(source, hiding);
    const stem = `work/sources/${manifest.id}`;
    const bytes = Buffer.from(fetched ?? "", "base64");
    const markup = bytes.toString();
    const isClean = fetched && !text.includes(MASK) && concealValue(markup, hiding) === markup;
    const copies = [
      { name: `${stem}.fetched`, text: isClean ? bytes : text },
      { name: `${stem}.txt`, text },
    ];
    return [{ name: `${stem}.json`, text: jsonText(manifest) }, ...(manifest.outcome === "saved" ? copies : [])];
  });
}

function jsonText(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
