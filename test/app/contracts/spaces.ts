import { describe, expect, it } from "vitest";
import { BELONGS_TO } from "../../../src/adapters/sql/schema.ts";
import { catchUp } from "../../../src/app/analytics.ts";
import { auditRecord } from "../../../src/app/audit.ts";
import { discardLetter, listLetters, replayLetter } from "../../../src/app/dead-letters.ts";
import { forgetByHand } from "../../../src/app/forgetting.ts";
import { enterSpace } from "../../../src/app/spaces.ts";
import { createToken } from "../../../src/app/tokens.ts";
import { newPattern } from "../../../src/core/patterns/pattern.ts";
import { createApp } from "../../../src/web/app.ts";
import { Metrics } from "../../../src/web/metrics.ts";
import { conversation } from "../../support/conversation.ts";
import { linksOf, site } from "../../support/pages.ts";
import { eventually } from "../../support/serving.ts";
import { assistant, chat, IN_CHAT, span, traces, user } from "../../support/spans.ts";

const ROOT = { authorization: "Bearer s3cret" };
const JSON_BODY = { "content-type": "application/json" };
/** Each space has a pattern with this id. */
const PATTERN = "p-0123456789";
const ROLES = ["ingest", "read", "write", "admin"];

/** All that a space sends holds its word: text, titles, attributes, models and one conversation's id. */
export const WORDS = { default: "marzipan", blue: "liquorice" };

/** The conversation `order-7` as a space tells it. Its steps and its model call's fingerprint are the same in each. */
export function order(space, id = "order-7") {
  const word = WORDS[space];
  return conversation(id)
    .input("u1", `Send me ${word}.`)
    .call("m1", { in: 100, out: 10 }, { model: `${word}-1`, fingerprint: `call-of-${id}` })
    .tool("x1", "Bash", { command: `ship ${word}` }, `shipped ${word}`)
    .reply("a1", `Your ${word} is on its way.`)
    .rounds({ title: `About ${word}`, attributes: { team: word, release: id === "order-7" ? "1" : "2" }, final: true });
}

/** A space's tokens, and all that a team does with them. */
async function teamOf(server, space) {
  const own = enterSpace(server.assize, space);
  const word = WORDS[space];
  const as = {};
  for (const role of ROLES) as[role] = { authorization: `Bearer ${(await createToken(own, role, word)).token}` };
  const closed = async (id) => (await own.store.runs.of(id)).filter(({ closing }) => closing).length;

  async function work() {
    await server.post("/v1/rounds", [...order(space), ...order(space, `only-${word}`)], as.ingest);
    const spans = [span({ id: 1 }, { ...IN_CHAT, ...chat([user(`Any ${word}?`)], assistant(`No ${word}.`)) })];
    await server.post("/v1/traces", traces(spans), { ...as.ingest, ...JSON_BODY });
    for (const id of ["order-7", `only-${word}`]) await eventually(() => closed(id)).toBe(1);
    const request = { request_id: "request-1", evaluator: "scripted", reuse: true };
    const { run_id } = (await server.post("/v1/conversations/order-7/runs", request, as.write)).json;
    await eventually(() => closed("order-7")).toBe(2);
    await server.submit("/conversations/order-7/runs/1/verdicts/0", { view: "agree" }, as.write);
    await own.bus.publish(["{", `{"${word}`].map((value) => ({ topic: "rounds", key: "junk", value })));
    await eventually(() => own.store.deadLetters.ids()).toHaveLength(2);
    await eventually(() => own.store.conversations.get(["chat"])).toHaveLength(1);
    await eventually(() => own.store.timers.due(["policy-run", "trace", "filed"], Date.now())).toEqual([]);
    await own.store.patterns.save([{ ...newPattern(PATTERN, "rules", "waste", 0), title: `No ${word}` }]);
    await catchUp(own);
    return run_id;
  }
  return { space, word, own, as, work };
}

/** An installation with a policy, and a team in each of two spaces. Neither has done anything yet. */
export async function twoTeams(database, config = {}) {
  const server = await site({
    env: { ASSIZE_TOKEN: "s3cret" },
    config: {
      store: database.store,
      otlp: { wait: "1ms" },
      policies: [{ name: "ended", when: { final: true }, evaluator: "scripted" }],
      ...config,
    },
  });
  const query = (statement) => database.query(statement, server.home);
  return { server, query, teams: [await teamOf(server, "default"), await teamOf(server, "blue")] };
}

/** Who may call a route. One that is not listed here is taken to read. */
function rolesFor(route) {
  if (/^POST \/v1\/(rounds|traces|logs|metrics)$/.test(route)) return ["ingest", "write", "admin"];
  if (/^GET \/(healthz|readyz|openapi.json)$/.test(route)) return ROLES;
  if (route === "GET /metrics") return [];
  if (route === "GET /v1/audit") return ["admin"];
  return route.startsWith("POST") ? ["write", "admin"] : ["read", "write", "admin"];
}

/** Every route that the router has, but those that sign in and out. */
function routesOf({ assize }) {
  const options = { web: true, token: { value: "unused" }, working: () => true, metrics: new Metrics(assize).route };
  const named = createApp(assize, options).routes.map(({ method, path }) => `${method} ${path}`);
  return [...new Set(named)].filter((route) => !/^ALL | \/sign-(in|out)/.test(route));
}

async function call(server, route, values, headers) {
  const [method, pattern] = route.split(" ");
  const all = { id: "order-7", n: 1, stage: "targets", verdict: 0, pattern: PATTERN, ...values };
  const path = pattern.replace(/(?<=\/runs\/):id/, ":run_id").replace(/:(\w+)/g, (_, name) => all[name]);
  const isApi = pattern.startsWith("/v1/");
  const json = pattern === "/v1/rounds" ? "[]" : pattern.includes(":pattern") ? "{}" : '{"request_id": "request-1"}';
  const review = { conversation: all.id, run: 1, verdict: "success", skip: 1 };
  const form = new URLSearchParams({ view: "agree", request_id: "request-1", ...review });
  const query = pattern === "/v1/compare" ? "?by=release&a=1&b=2" : "";
  const response = await fetch(server.url + path + query, {
    method,
    body: method === "POST" ? (isApi ? json : form) : undefined,
    headers: { ...(isApi && JSON_BODY), ...headers },
    redirect: "manual",
  });
  return { status: response.status, text: `${response.headers.get("location")} ${await response.text()}` };
}

/** What holds of spaces on every database. */
export function spacesContract(openDatabase) {
  describe("two spaces with the same ids", { timeout: 120_000 }, () => {
    it("each see only their own on every route, and only as their roles allow", async () => {
      const { server, teams } = await twoTeams(await openDatabase());
      const runIds = await Promise.all(teams.map(({ work }) => work()));
      const routes = routesOf(server);
      expect(routes.length).toBeGreaterThan(40);

      for (const [index, { space, word, as }] of teams.entries()) {
        const other = teams[1 - index];
        const mine = { space, run_id: runIds[index] };
        const showing = [];
        for (const route of routes) {
          for (const role of ROLES) {
            const { status, text } = await call(server, route, mine, as[role]);
            const outcome = status < 400 ? "served" : status;
            expect(outcome, `${route} as ${role}`).toBe(rolesFor(route).includes(role) ? "served" : 403);
            expect(text, `${route} in ${space}`).not.toMatch(new RegExp(`${other.word}|${runIds[1 - index]}`));
            if (text.includes(word)) showing.push(route);
            if (status !== 200 || space === "default") continue;
            for (const link of linksOf(text)) expect(link, route).toMatch(/^(\/spaces(\/blue\b|$)|[#?])/);
          }
          if (rolesFor(route).length === 0 || /healthz|readyz/.test(route)) continue;
          const theirs = { space: other.space, run_id: runIds[1 - index], id: `only-${other.word}` };
          const named = await call(server, route, theirs, { ...as.admin, "assize-space": other.space });
          expect(named.status, `${route} naming ${other.space}`).toBe(404);
          const chosen = await call(server, route, mine, { ...ROOT, "assize-space": space });
          expect([chosen.status < 400, chosen.text.includes(other.word)], `${route} as root`).toEqual([true, false]);
          if (!/:(run_)?id/.test(route) || route.includes(":space")) continue;
          expect((await call(server, route, theirs, as.admin)).status, `${route} for ${theirs.id}`).toBe(404);
        }
        const mustShow = ["/", "/conversations/:id", "/v1/conversations", "/v1/runs/:run_id", "/v1/tables/spend"];
        expect(showing).toEqual(expect.arrayContaining(mustShow.map((path) => `GET ${path}`)));
      }
    });

    it("each have their own rows in every table, which nothing that the other does changes", async () => {
      const database = await openDatabase();
      const { server, query, teams } = await twoTeams(database);
      const tables = (await query(database.listTables))
        .map(({ name }) => name)
        .filter((name) => !/^(sqlite_|listing_terms)/.test(name));
      expect(tables.toSorted()).toEqual(Object.keys(BELONGS_TO).sort());
      async function rowsOf({ space }) {
        const found = {};
        for (const table of tables.filter((name) => BELONGS_TO[name] === "space")) {
          const rows = await query(`select * from ${table} where space = '${space}'`);
          found[table] = rows.map((row) => Object.values(row).map(String).join()).sort();
        }
        return found;
      }
      // The default space's cursors also say how the store is masked.
      const sizes = (rows) => Object.entries({ ...rows, cursors: [] }).map(([table, { length }]) => [table, length]);

      const [first, second] = teams;
      await first.work();
      const [before, asked] = [await rowsOf(first), server.model.requests.length];
      await second.work();
      // No step, span, paid call, request, answer or dead letter was taken for one that the first had stored.
      expect(sizes(await rowsOf(second))).toEqual(sizes(before));
      expect(server.model.requests).toHaveLength(2 * asked);
      expect(JSON.stringify(await rowsOf(second))).not.toContain(first.word);

      const { own } = second;
      const { letters } = await listLetters(own, 2);
      await replayLetter(own, letters[0]);
      await discardLetter(own, letters[1]);
      await eventually(() => own.store.deadLetters.ids()).toEqual([letters[0].id]);
      await expect(forgetByHand(own, [`only-${first.word}`])).rejects.toThrow("no conversation has the id");
      await forgetByHand(own, ["order-7", "chat"]);
      expect(await rowsOf(first)).toEqual(before);
      expect((await auditRecord(own, { limit: 5 })).map(({ action, who }) => [action, who])).toEqual([
        ...["forget", "forget", "discard", "replay"].map((action) => [action, own.principal.name]),
        ["mark", expect.stringMatching(/^token \w+ \(liquorice\)$/)],
      ]);

      const views = ["runs", "target_outcomes", "verdicts", "spend"].map((name) => `assize_${name}`);
      for (const view of views) {
        const counts = await query(`select count(*) as n from ${view} where conversation = 'order-7' group by space`);
        expect([counts.length, counts[0].n], view).toEqual([2, counts[1].n]);
      }
    });
  });
}
