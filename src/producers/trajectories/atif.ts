import type { RecordedStep } from "../../core/conversation/round.ts";
import { countOf, type Fields, fieldsOf, idOf, itemsOf, stringOf, timeOf } from "../../core/json.ts";
import { readUsage } from "../../core/ledger/read-usage.ts";
import { contentText } from "../content.ts";
import { toolSchemas } from "../draft.ts";
import { trajectoryReader } from "./trajectory.ts";

/** Harbor's Agent Trajectory Interchange Format. A continuation is a further part of the same conversation. */
export const atif = trajectoryReader({
  name: "ATIF",
  format: "atif",
  recognises: ({ schema_version, steps }) => Array.isArray(steps) && /^ATIF/i.test(stringOf(schema_version) ?? ""),
  convert(record, file) {
    const agent = fieldsOf(record.agent);
    const turns = itemsOf(record.steps).map(fieldsOf);
    const part = countOf(fieldsOf(agent.extra).continuation_index);
    const tools = Array.isArray(agent.tool_definitions) ? [toolSchemas(agent.tool_definitions)] : [];
    const task = turns.find((turn) => sourceOf(turn) === "user");
    const steps = turns.flatMap((turn, index): RecordedStep[] => {
      // The task is copied into each continuation, under the id that makes it one step.
      if (turn === task)
        return [{ id: "task", kind: "input", time: timeOf(turn.timestamp), text: contentText(turn.message) }];
      return stepsOf(turn, `${part ? `part${part}/` : ""}m${index}`, stringOf(agent.model_name));
    });
    const session = idOf(record.session_id);
    return {
      name: session ?? file.stem,
      identity: session && [agent.name, task?.message],
      keys: { session_id: session, agent: agent.name },
      continues: Boolean(record.continued_trajectory_ref),
      steps: [...tools, ...steps],
    };
  },
});

function sourceOf({ source }: Fields): string | undefined {
  return stringOf(source)?.trim().toLowerCase();
}

function stepsOf(turn: Fields, id: string, defaultModel: string | undefined): RecordedStep[] {
  const time = timeOf(turn.timestamp);
  const text = contentText(turn.message);
  const source = sourceOf(turn);
  if (turn.is_copied_context === true) return [{ id, time, kind: "context", name: "summary", text }];
  if (source === "user") return [{ id, time, kind: "input", text }];
  if (source !== "agent") {
    const flags = id === "m0" ? ["system_prompt"] : undefined;
    return [{ id, time, kind: "context", name: "system", flags, text }, ...observed(turn, id, () => id)];
  }

  const call = `${id}/call`;
  const model = stringOf(turn.model_name) ?? defaultModel;
  const steps: RecordedStep[] = [{ id: call, time, kind: "model_call", model, ...readUsage(turn.metrics) }];
  const thought = contentText(turn.reasoning_content);
  if (thought) steps.push({ id: `${id}/thought`, time, kind: "reasoning", call, text: thought });
  if (text) steps.push({ id, time, kind: "reply", call, text });
  // Some agents write their commands into the message, and only the observation shows that they were run.
  const given = itemsOf(turn.tool_calls).map(fieldsOf);
  const requests: Fields[] = given.length > 0 || turn.observation == null ? given : [{ function_name: "environment" }];
  for (const [index, { function_name, arguments: input }] of requests.entries())
    steps.push({ id: `${id}/tool${index}`, time, kind: "tool_call", call, name: stringOf(function_name), input });
  const answered = ({ source_call_id }: Fields, index: number): string => {
    const named = requests.findIndex(({ tool_call_id }) => tool_call_id != null && tool_call_id === source_call_id);
    return `${id}/tool${named === -1 ? Math.min(index, requests.length - 1) : named}`;
  };
  return [...steps, ...observed(turn, id, answered)];
}

function observed(turn: Fields, id: string, of: (result: Fields, index: number) => string): RecordedStep[] {
  return itemsOf(fieldsOf(turn.observation).results)
    .map(fieldsOf)
    .flatMap((result, index): RecordedStep[] => {
      const own = `${id}/result${index}`;
      const starts = itemsOf(result.subagent_trajectory_ref)
        .map(fieldsOf)
        .map(
          ({ session_id, extra }, nth): RecordedStep => ({
            id: `${own}/start${nth}`,
            kind: "stream_start",
            child: idOf(session_id),
            of: of(result, index),
            name: stringOf(fieldsOf(extra).summary),
          }),
        );
      if (result.content == null) return starts;
      return [...starts, { id: own, kind: "tool_result", of: of(result, index), text: contentText(result.content) }];
    });
}
