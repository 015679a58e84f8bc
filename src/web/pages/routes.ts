import type { Context } from "hono";
import { z } from "zod";
import { listAlerts } from "../../app/alerts.ts";
import { overviewChoices, overviewOf } from "../../app/analytics.ts";
import { editPattern } from "../../app/catalogue.ts";
import { getConversation } from "../../app/conversations.ts";
import { labelVerdict } from "../../app/labels.ts";
import type { Assize } from "../../app/open.ts";
import { listPatterns, type PatternQuery, showPattern } from "../../app/patterns.ts";
import { requestRun } from "../../app/request-run.ts";
import { findRequested, findStoredRun } from "../../app/runs.ts";
import { readableSpaces } from "../../app/spaces.ts";
import { Id } from "../../core/conversation/round.ts";
import { AssizeError, issuesText } from "../../core/errors.ts";
import { PATTERN_STATES } from "../../core/patterns/pattern.ts";
import type { Run } from "../../core/run/run.ts";
import { PatternFilters, queryOf } from "../pattern-filters.ts";
import { parametersOf, parse } from "../route.ts";
import { download, ExportQuery } from "../routes/export.ts";
import { alertsPage } from "./alerts.ts";
import { comparePage } from "./compare.ts";
import { conversationPage } from "./conversation.ts";
import { isEmpty, listPage } from "./list.ts";
import { operationsPage } from "./operations.ts";
import { rankingPage } from "./overview/agents.ts";
import { Filters, filterOf } from "./overview/filters.ts";
import { overviewPage, wrongFiltersPage } from "./overview/page.ts";
import { DOWNLOAD_PATH } from "./parts/downloads.ts";
import type { Page } from "./parts/layout.ts";
import { runPath } from "./parts/paths.ts";
import { patternPage, patternsPage, wrongPatternsPage } from "./patterns.ts";
import { answerPage, reviewPage } from "./review.ts";
import { materialPage, runPage, waitingPage, workPage } from "./run/pages.ts";
import { spacesPage } from "./spaces.ts";
import { Place } from "./transcript/transcript.ts";
import { welcomePage } from "./welcome.ts";

/**
 * One address. It answers with a page, a download, or the path that the browser is to go on to. All give paths as they are in the
 * default space. A `get` needs the right to read, and a `post` the right to write.
 */
export interface PageRoute {
  method: "get" | "post";
  path: string;
  handle(context: Context, assize: Assize): Promise<Page | Response | string>;
}

const get = (path: string, handle: PageRoute["handle"]): PageRoute => ({ method: "get", path, handle });
const post = (path: string, handle: PageRoute["handle"]): PageRoute => ({ method: "post", path, handle });

const RUN = "/conversations/:id/runs/:n";
const count = z.coerce.number().pipe(z.int32().nonnegative());
const Named = z.object({ id: Id });
const Asked = z.object({ request_id: Id, judge: z.string().optional(), evaluator: z.string().optional() });
const Edited = z.object({ title: z.string(), state: z.enum(PATTERN_STATES), merge_into: z.string() }).partial();
const Ranked = z.object({ by: z.string().min(1).optional(), page: count.pipe(z.int().positive()).default(1) });
const Viewed = z.object({
  view: z.enum(["agree", "disagree", "none"]),
  answer: z.string().optional(),
  reason: z.string().optional(),
});

/** A page of patterns under the request's filters, or their form again if they are wrong. */
async function withPatternFilters(
  context: Context,
  page: (filters: PatternFilters, query: PatternQuery) => Promise<Page>,
): Promise<Page> {
  try {
    const filters = parse(PatternFilters, context.req.query());
    return await page(filters, queryOf(filters, context));
  } catch (error) {
    if (!(error instanceof AssizeError) || error.code !== "bad_input") throw error;
    return wrongPatternsPage(context.req.query(), error.message, context.req.param("pattern"));
  }
}

/** Every page, and the forms that change anything. */
export function pageRoutes(): PageRoute[] {
  const originOf = ({ req }: Context) => new URL(req.url).origin;

  const conversationAt = ({ req }: Context, assize: Assize) => getConversation(assize, parse(Named, req.param()).id);

  function runAt({ req }: Context, assize: Assize): Promise<Run> {
    const { id, n } = parse(Named.extend({ n: count }), req.param());
    return findStoredRun(assize, id, n);
  }

  return [
    get("/", async (context, assize) => {
      const { data: filters, error } = Filters.safeParse(context.req.query());
      if (!filters) return wrongFiltersPage(await overviewChoices(assize), context.req.query(), issuesText(error), "/");
      const overview = await overviewOf(assize, filterOf(filters));
      const bare = !overview.choices.days && (await isEmpty(assize));
      return bare ? welcomePage(assize, originOf(context)) : overviewPage(assize, overview, filters);
    }),
    get("/ranking", async ({ req }, assize) => {
      const { by, page } = parse(Ranked, req.query());
      const { data: filters, error } = Filters.safeParse(req.query());
      if (!filters) return wrongFiltersPage(await overviewChoices(assize), req.query(), issuesText(error), "/ranking");
      return rankingPage(await overviewOf(assize, { ...filterOf(filters), by }), filters, by, page);
    }),
    get("/compare", (context, assize) => comparePage(assize, context.req.query())),
    get("/patterns", (context, assize) =>
      withPatternFilters(context, async (filters, query) =>
        patternsPage(await listPatterns(assize, { ...query, examples: 0 }), filters, query),
      ),
    ),
    get("/patterns/:pattern", (context, assize) =>
      withPatternFilters(context, async (filters, query) => {
        const list = await showPattern(assize, context.req.param("pattern") ?? "", query);
        const { patterns } = await listPatterns(assize, { judgedBy: list.judged_by, limit: 100, examples: 0 });
        return patternPage(list, patterns, filters, query);
      }),
    ),
    post("/patterns/:pattern", async ({ req }, assize) => {
      const { merge_into, ...edit } = parse(Edited, await req.parseBody());
      const change = { ...edit, mergeInto: merge_into || undefined };
      return `/patterns/${await editPattern(assize, req.param("pattern") ?? "", change)}`;
    }),
    get("/alerts", async (_context, assize) => alertsPage(await listAlerts(assize))),
    get("/review", (context, assize) => reviewPage(assize, context.req.query())),
    post("/review", async (context, assize) => answerPage(assize, await context.req.parseBody({ all: true }))),
    get("/operations", (_context, assize) => operationsPage(assize)),
    get("/spaces", async (_context, assize) => spacesPage(await readableSpaces(assize))),
    get("/conversations", (context, assize) => listPage(assize, parametersOf(context), originOf(context))),
    get("/conversations/:id", async (context, assize) =>
      conversationPage(assize, await conversationAt(context, assize), parse(Place, context.req.query())),
    ),
    get(DOWNLOAD_PATH, (context, assize) => download(context, assize, parse(ExportQuery, context.req.query()))),
    get(RUN, async (context, assize) => runPage(assize, await runAt(context, assize))),
    get(`${RUN}/transcript`, async (context, assize) =>
      materialPage(assize, await runAt(context, assize), parse(Place, context.req.query())),
    ),
    get(`${RUN}/work/:stage`, async (context, assize) =>
      workPage(
        assize,
        await runAt(context, assize),
        context.req.param("stage") ?? "",
        parse(Place, context.req.query()).page,
      ),
    ),
    get("/runs/:id", async ({ req }, assize) => {
      const { id } = parse(Named, req.param());
      const { run, order } = await findRequested(assize, id);
      if (run) return runPath(run.conversation, run.number);
      return waitingPage(order.conversation, order.deferral?.until ? order.deferral.why : undefined);
    }),
    post("/conversations/:id/runs", async (context, assize) => {
      const { id: conversation } = await conversationAt(context, assize);
      const { request_id, judge, evaluator } = parse(Asked, await context.req.parseBody());
      const request = { v: 1 as const, request_id, conversation, judge, evaluator: evaluator || undefined };
      return `/runs/${await requestRun(assize, request)}`;
    }),
    post(`${RUN}/verdicts/:verdict`, async (context, assize) => {
      const run = await runAt(context, assize);
      const { verdict } = parse(z.object({ verdict: count }), context.req.param());
      const { view, answer, reason } = parse(Viewed, await context.req.parseBody());
      await labelVerdict(
        assize,
        run,
        verdict,
        view === "none" ? undefined : { agrees: view === "agree", answer: answer ? [answer] : undefined, reason },
      );
      return `${runPath(run.conversation, run.number)}#verdict-${verdict}`;
    }),
  ];
}
