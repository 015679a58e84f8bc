import type { RunFigures } from "../analytics/run-figures.ts";
import type { StageHeader, Status } from "../run/record.ts";
import type { ExportSignal, ReceiverReply } from "./exports.ts";

/** The parts of Assize's own work that are traced. */
export type TracedWork = "intake" | "trigger" | "open_run" | "stage" | "call" | "model_request" | "export";

/** Ids, names from the configuration, and counts. Never a conversation's text, or a message that may quote it. */
export type WorkAttributes = Readonly<Record<string, string | number | undefined>>;

/** Work in hand. If it is never ended, as when its transaction fails, it is not sent. */
export interface WorkSpan {
  /** Makes other work part of this, in any process. */
  traceparent: string;
  /** `failure` is a code. */
  end(outcome?: { attributes?: WorkAttributes; failure?: string | undefined }): void;
}

/** Traces Assize's own work. It has nothing to do with the trace that a closed run is exported as. */
export interface Tracer {
  /** With no `parent`, it starts a trace. `since` is for work that began earlier, or elsewhere. */
  start(work: TracedWork, parent: string | undefined, attributes: WorkAttributes, since?: number): WorkSpan;
}

/** The resource attribute that marks those spans, so that Assize's receiver drops them under any service name. */
export const OWN_WORK = "assize.own_work";

/** Does some work in a span, if there is one, and ends that however the work ends. */
export async function spanning<T>(
  span: WorkSpan | undefined,
  work: () => Promise<T>,
  outcomeOf: (result: T) => Parameters<WorkSpan["end"]>[0] = () => ({}),
): Promise<T> {
  if (!span) return work();
  try {
    const result = await work();
    span.end(outcomeOf(result));
    return result;
  } catch (error) {
    span.end({ failure: String(Object(error).code ?? "error") });
    throw error;
  }
}

/** Counts what this process has done, once that is committed. */
export interface Meter {
  roundsLanded(count: number): void;
  stageEnded(stage: StageHeader): void;
  runClosed(judge: string, status: Status): void;
  /** A whole run of a judge that has targets. */
  judged(run: RunFigures): void;
  exported(signal: ExportSignal, reply: ReceiverReply, runs: number): void;
}
