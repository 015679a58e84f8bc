import { z } from "zod";
import { firstOfEach, groupBy } from "../../core/collections.ts";
import { Flag, MAIN, type RecordedStep, type Round } from "../../core/conversation/round.ts";
import { sizeText } from "../content.ts";
import type { AszRecord, Part } from "./data-file.ts";
import type { Flow, Node, Ref } from "./flow.ts";
import { withoutNullFields } from "./sealed.ts";
import type { AszSession } from "./session.ts";

/** A step with the place of the record that it comes from. */
interface Placed {
  at: Ref;
  step: RecordedStep;
}

/** The nodes that are neither the person's nor the model's words, with the name that each is shown under. */
const CONTEXTS = new Map([
  ["context.injection", "injected"],
  ["message.synthetic", "client message"],
  ["agent.launch_ack", "launch acknowledgement"],
  ["runtime.notification", "notification"],
  ["epoch.summary", "summary"],
  ["control.command", "command"],
  ["control.notice", "notice"],
]);

/** Deeper than asz's tree goes. It also ends a cycle of parents. */
const MAX_DEPTH = 16;

/** A folded session as one round. Its steps and talks keep asz's ids, and a step's revision is asz's round. */
export function roundOf(session: AszSession, head: Flow): Round {
  const nodes = new Nodes(session, head);
  const placed = [...session.nodes.values()].flatMap((node) => nodes.stepsOf(node));
  const order = ({ at: a }: Placed, { at: b }: Placed) =>
    a.seq - b.seq || a.row - b.row || (a.block ?? -1) - (b.block ?? -1);
  const steps = placed.sort(order).map(({ step }) => step);
  if (session.missing.length > 0) {
    steps.push({
      id: "gap",
      kind: "context",
      name: "gap",
      text: `Missing from this record: ${session.missing.join(", ")}.`,
    });
  }
  const removed = [...session.removed].flatMap((id) => (id.startsWith("tool/") ? [id, `${id}/result`] : id));
  const title = head.title ?? session.nodes.get(`session/${head.session}`)?.attrs.title;
  return { v: 1, conversation: head.conversation, title, steps, ...(removed.length > 0 && { removed }) };
}

class Nodes {
  readonly #talksByRecord: ReadonlyMap<string, Node[]>;
  readonly #inputs: ReadonlySet<string>;
  readonly #changes: ReadonlyMap<string | undefined, AszRecord[]>;
  readonly #starts: ReadonlyMap<string | undefined, { id: string; from: Node; to: string }[]>;

  constructor(
    private readonly session: AszSession,
    head: Flow,
  ) {
    const ofKind = (kind: string) => [...session.nodes.values()].filter((node) => node.kind === kind);
    this.#talksByRecord = groupBy(ofKind("talk"), ({ ref }) => placeOf(ref));
    this.#inputs = new Set(ofKind("message.external").map(({ ref }) => placeOf(ref)));
    const changes = [...session.files.values()]
      .filter(({ kind, seq }) => kind === "changes" && seq <= head.through_seq)
      .sort((a, b) => a.seq - b.seq)
      .flatMap(({ records }) => records);
    this.#changes = groupBy(
      firstOfEach(changes, (record) => record.id ?? record),
      ({ tool }) => tool,
    );
    const starts = [...session.relations.values()].flatMap(({ id, type, from = "", to = "" }) => {
      const starter = session.nodes.get(from);
      return type === "starts" && starter ? { id, from: starter, to } : [];
    });
    // A sub-agent that one talk starts twice is still that talk's alone.
    const once = firstOfEach(starts, ({ from, to }) => `${this.#talkOf(from)} ${to}`);
    this.#starts = groupBy(once, ({ from }) => from.id);
  }

  stepsOf(node: Node): Placed[] {
    const at = node.ref ?? node.refs[0];
    if (!at) return [];
    const record = this.#record(at);
    const flags = record?.flags.filter((flag) => Flag.safeParse(flag).success);
    const stream = node.stream || MAIN;
    const shared = { id: node.id, time: record?.time, revision: node.revision, stream, talk: this.#talkOf(node) };
    const call = this.session.nodes.get(node.parent ?? "")?.kind === "llm.call" ? node.parent : undefined;
    const text = this.#text(at);
    const one = (step: RecordedStep): Placed[] => [{ at, step: flags?.length ? { ...step, flags } : step }];

    switch (node.kind) {
      case "llm.call":
        return [
          { at: { seq: at.seq, row: at.row }, step: { ...shared, kind: "model_call", ...this.#usage(node, at) } },
        ];
      case "message.external":
        return one({ ...shared, kind: text?.startsWith("[Request interrupted by user") ? "interrupt" : "input", text });
      case "talk":
        // What a sub-agent was told has no node of its own.
        return stream === MAIN || this.#inputs.has(placeOf(at)) || record?.model
          ? []
          : one({ ...shared, kind: "input", text });
      case "message.assistant":
        return one({ ...shared, kind: "reply", call, text });
      case "thinking":
        return text ? one({ ...shared, kind: "reasoning", call, text }) : [];
      case "error.api":
        return one({ ...shared, kind: "error", text });
      case "agent.output": {
        const returned = node.refs.find(({ seq }) => this.session.files.get(seq)?.kind === "journal");
        return returned ? [{ at: returned, step: { ...shared, kind: "reply", text: this.#text(returned) } }] : [];
      }
      case "tool":
      case "agent.call":
        return this.#tool(node, at, { ...shared, kind: "tool_call", call });
      default: {
        const name = CONTEXTS.get(node.kind ?? "");
        return name ? one({ ...shared, kind: "context", name, text }) : [];
      }
    }
  }

  #tool(node: Node, at: Ref, asked: Extract<RecordedStep, { kind: "tool_call" }>): Placed[] {
    const { id: of, revision, stream, talk } = asked;
    const [part] = this.#parts(at);
    const placed: Placed[] = [{ at, step: { ...asked, name: part?.name, input: part?.data } }];
    for (const { id, to } of this.#starts.get(of) ?? []) {
      const child = this.session.nodes.get(to);
      const start = { child: child?.stream || to.replace(/^stream\/(?=.)/, ""), of, name: child?.attrs.label };
      placed.push({ at, step: { id, kind: "stream_start", revision, stream, talk, ...start } });
    }

    const answer = node.attrs.result === "available" ? node.refs[1] : undefined;
    const record = answer && this.#record(answer);
    if (answer && record && !record.flags.includes("launch_ack")) {
      const result = { of, text: this.#text(answer), failed: this.#parts(answer)[0]?.failed, time: record.time };
      placed.push({ at: answer, step: { id: `${of}/result`, kind: "tool_result", revision, stream, talk, ...result } });
    }
    const changes = (part?.id === undefined ? [] : (this.#changes.get(part.id) ?? [])).flatMap(changesIn);
    changes.forEach((change, index) => {
      placed.push({
        at: answer ?? at,
        step: { id: `${of}/change/${index + 1}`, kind: "file_change", stream, talk, of, ...change },
      });
    });
    return placed;
  }

  /** A call's fragments all repeat its usage, so only the one that asz names counts. */
  #usage({ attrs, refs }: Node, first: Ref) {
    const at = attrs.usage_at ?? refs.at(-1) ?? first;
    const { model, usage } = this.#record(at) ?? {};
    const dialect = this.session.files.get(at.seq)?.dialect;
    if (attrs.usage === "unavailable" || !attrs.usage_at) {
      return dialect === "claude-code/1" && usage
        ? { model, usage: { ...usage, out: 0 }, unfinished: true }
        : { model };
    }
    const cached = usage && dialect === "langsmith/1" ? usage.cache_read + usage.cache_write : 0;
    return { model, usage: usage && { ...usage, in: usage.in - cached } };
  }

  /** The talk above a node, or else the one that its record opens, as a summary's does. */
  #talkOf(node: Node): string | undefined {
    let at: Node | undefined = node;
    for (let depth = 0; at && depth < MAX_DEPTH; depth += 1) {
      if (at.kind === "talk") return at.id;
      at = this.session.nodes.get(at.parent ?? "");
    }
    return this.#talksByRecord.get(placeOf(node.ref))?.[0]?.id;
  }

  #record({ seq, row }: Ref): AszRecord | undefined {
    return this.session.files.get(seq)?.records[row - 1];
  }

  #parts(ref: Ref): Part[] {
    const parts = this.#record(ref)?.parts ?? [];
    return ref.block === undefined ? parts : parts.slice(ref.block, ref.block + 1);
  }

  #text(ref: Ref): string | undefined {
    return textOfParts(this.#parts(ref)) || undefined;
  }
}

const placeOf = (ref: Ref | undefined): string => `${ref?.seq}/${ref?.row}`;

const Queued = z.object({ prompt: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]) });

/** What some parts say. Whatever asz did not keep, or is not text, is noted by its kind and size. */
function textOfParts(parts: readonly Part[]): string {
  return parts.map(textOfPart).filter(Boolean).join("\n");
}

function textOfPart({ k, text, data, media, state = "available", bytes }: Part): string {
  const note = (what: string): string => `[${what}${bytes ? `: ${sizeText(bytes)}` : ""}]`;
  if (k === "media" || k === "unknown") return note(media ?? k);
  const prompt = Queued.safeParse(k === "data" ? data : undefined).data?.prompt;
  const queued = typeof prompt === "string" ? prompt : prompt?.map((piece) => piece.text ?? "").join("\n");
  const said = text ?? queued ?? (typeof data === "string" ? data : JSON.stringify(data)) ?? "";
  if (state === "available" || (k === "reasoning" && !said)) return said;
  return [said, note(state.replace("_", " "))].filter(Boolean).join("\n");
}

const lines = z.int().nonnegative().optional();

const Changes = z.object({
  changes: z.array(
    z.object({
      path: z.string(),
      operation: z.string().optional(),
      additions: lines,
      deletions: lines,
      hunks: z.array(z.object({ lines: z.array(z.string()).default([]) })).default([]),
    }),
  ),
});

/** The files that a `changes` record saw change, in the words of a `file_change` step. */
function changesIn(record: AszRecord) {
  return record.parts
    .flatMap(({ data }) => Changes.safeParse(withoutNullFields(data)).data?.changes ?? [])
    .map(({ path, operation, additions, deletions, hunks }) => ({
      path,
      operation: operation === "modify" ? "edit" : operation,
      added: additions,
      removed: deletions,
      text: hunks.map((hunk) => hunk.lines.join("\n")).join("\n@@\n") || undefined,
    }));
}
