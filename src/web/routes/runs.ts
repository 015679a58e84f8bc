import { randomUUID } from "node:crypto";
import { z } from "zod";
import { getConversation } from "../../app/conversations.ts";
import { requestRun } from "../../app/request-run.ts";
import { findRequested, findRun, listRuns, loadRunRecord } from "../../app/runs.ts";
import { spaceEntered } from "../../app/spaces.ts";
import { Id } from "../../core/conversation/round.ts";
import { RunRequest } from "../../core/messages.ts";
import { RunHeader, RunRecord } from "../../core/run/record.ts";
import { runHeader } from "../../core/run/run.ts";
import { spaceNamedIn } from "../access.ts";
import { cursorPage, Next, pageQuery } from "../paging.ts";
import { Fault, type Route, route } from "../route.ts";

const Named = z.object({ id: Id });
const Asked = z.object({ request_id: z.string(), run_id: z.string() });
const FOUND = { description: "The run, with the stages that have ended.", schema: RunRecord };
const NOT_FOUND = { description: "There is no such conversation, round or run.", schema: Fault };

export function runRoutes(): Route[] {
  return [
    route({
      method: "post",
      path: "/v1/conversations/:id/runs",
      summary: "Ask for a run",
      needs: "write",
      params: Named,
      body: RunRequest.omit({ v: true, conversation: true }).partial({ request_id: true }),
      responses: {
        202: { description: "The request is durable. `Location` is where the run will be.", schema: Asked },
        404: NOT_FOUND,
      },
      async handle(context, { assize, params: { id }, body: { request_id = randomUUID(), ...choices } }) {
        const request = { ...choices, v: 1 as const, request_id, conversation: id };
        const run_id = await requestRun(assize, request, context.req.header());
        const query = spaceNamedIn(context) ? `?space=${spaceEntered(assize)}` : "";
        return context.json({ request_id, run_id }, 202, { location: `/v1/runs/${run_id}${query}` });
      },
    }),
    route({
      method: "get",
      path: "/v1/conversations/:id/runs",
      summary: "List a conversation's runs, the oldest first",
      needs: "read",
      params: Named,
      query: pageQuery(z.int32()),
      responses: {
        200: { description: "A page.", schema: z.object({ runs: z.array(RunHeader), next: Next }) },
        404: NOT_FOUND,
      },
      async handle(context, { assize, params: { id }, query: { limit, cursor } }) {
        await getConversation(assize, id);
        const found = await listRuns(assize, id, { after: cursor, limit: limit + 1 });
        const { items, next } = cursorPage(found, limit, ({ number }) => number);
        return context.json({ runs: items.map(runHeader), next });
      },
    }),
    route({
      method: "get",
      path: "/v1/conversations/:id/runs/:n",
      summary: "Read a run by its number",
      needs: "read",
      params: Named.extend({
        n: z.coerce
          .number()
          .int()
          .min(1)
          .max(2 ** 31 - 1),
      }),
      responses: { 200: FOUND, 404: NOT_FOUND },
      handle: async (context, { assize, params: { id, n } }) => context.json(await findRun(assize, id, n)),
    }),
    route({
      method: "get",
      path: "/v1/runs/:run_id",
      summary: "Read a run by its id",
      needs: "read",
      params: z.object({ run_id: Id }),
      responses: {
        200: FOUND,
        202: {
          description: "The run has been asked for, and has not opened.",
          schema: Asked.extend({ deferred: z.string().optional().describe("Which budget it waits for.") }),
        },
        404: NOT_FOUND,
      },
      async handle(context, { assize, params: { run_id } }) {
        const { run, order } = await findRequested(assize, run_id);
        if (run) return context.json(await loadRunRecord(assize, run));
        return context.json({ request_id: order.trigger.request_id, run_id, deferred: order.deferral?.why }, 202);
      },
    }),
  ];
}
