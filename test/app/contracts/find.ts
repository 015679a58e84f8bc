import { describe, expect, it, onTestFinished } from "vitest";
import { catchUp } from "../../../src/app/analytics.ts";
import { documentOrder } from "../../../src/app/documents.ts";
import { listConversations, listInPages } from "../../../src/app/list.ts";
import { openAssize } from "../../../src/app/open.ts";
import { listPatterns } from "../../../src/app/patterns.ts";
import { runByHand } from "../../../src/app/run-by-hand.ts";
import { MOST_COUNTED } from "../../../src/core/ports/listings.ts";
import { judgeOnce, task } from "../../support/analytics.ts";
import { conversation } from "../../support/conversation.ts";
import { linksOf, wordsOf } from "../../support/pages.ts";
import { serving } from "../../support/serving.ts";
import { installation } from "./installation.ts";

const idsOf = ({ conversations }) => conversations.map(({ id }) => id);
const finder = (assize) => async (filter) =>
  idsOf(await listConversations(assize, { sort: "date", limit: 100, ...filter }));

async function teams(newDatabase) {
  const installed = await installation(newDatabase);
  const { assize, land } = installed;
  await land(task("late", { day: "2026-10-22", model: "small" }), { attributes: { team: "search", version: "2" } });
  await land(task("bad", { passes: false, day: "2026-10-20" }).call("m4", { in: 1000, out: 0 }, { model: "big" }), {
    attributes: { team: "search", version: "1" },
    title: "Refunds are slow",
  });
  await land(task("early"), { attributes: { team: "payments", version: "1" } });
  for (const id of ["late", "bad"]) await judgeOnce(assize, id, { evaluator: "scripted" });
  await judgeOnce(assize, "bad");
  return { ...installed, ...(await serving(installed.home, { duties: { roles: ["web"] } })) };
}

/** How conversations are found, on any database. */
export function findContract(newDatabase) {
  describe("finding conversations", () => {
    it("goes by the starts of the words of titles, ids and requests, however they are typed", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(
        conversation("chat-1")
          .input("u1", "Naïve café's REFUND_POLICY in src/pay.ts, 修复登录页面 Привет")
          .reply("a1", "Zebra"),
        { title: "Quarterly report" },
      );
      await land(conversation("other").input("u1", "Refund the order"));
      const found = finder(assize);
      for (const q of [
        "quarter",
        "NAIVE cafe",
        "refund_policy",
        "pay.ts",
        "登录",
        "面",
        "привет",
        "chat-1",
        '"report" (refund*',
      ])
        expect(await found({ q }), q).toEqual(["chat-1"]);
      expect(await found({ q: "refund" })).toHaveLength(2);
      for (const q of ["zebra", "efund", "report order", "登面", "%", "' | !a:*", "report OR order", "#"])
        expect(await found({ q }), q).toEqual([]);
      expect(await finder({ ...assize, store: assize.store.in("blue") })({ q: "refund" })).toEqual([]);
    });

    it("follows requests that are added, replaced and removed", async () => {
      const { assize, land } = await installation(newDatabase);
      const found = finder(assize);
      await land(conversation("c").input("u1", "apples").input("u2", "pears"));
      expect(await found({ q: "apples pears" })).toEqual(["c"]);
      const steps = [{ id: "u1", kind: "input", text: "plums" }];
      await land([{ v: 1, conversation: "c", steps }]);
      expect([await found({ q: "apples" }), await found({ q: "plums pears" })]).toEqual([[], ["c"]]);
      await land([{ v: 1, conversation: "c", removed: ["u2"], steps: [] }]);
      expect([await found({ q: "pears" }), await found({ q: "plums" })]).toEqual([[], ["c"]]);
    });

    it("finds the last request of a long conversation, and a word that only one of its requests has lost", async () => {
      const { assize, land } = await installation(newDatabase);
      const long = conversation("c");
      const usual = Array.from({ length: 300 }, (_, index) => `word${index}`).join(" ");
      for (let index = 0; index < 100; index++) long.input(`u${index}`, usual);
      await land(long.input("last", "zebra"));
      await land([{ v: 1, conversation: "c", removed: ["u0"], steps: [] }]);
      expect(await finder(assize)({ q: "zebra word7" })).toEqual(["c"]);
    });

    it("finds nothing that is masked, by a later rule either, or forgotten", async () => {
      const { assize, land, home, query } = await installation(newDatabase);
      await land(conversation("c").input("u1", "Deploy ACME-7731 with DB_PASSWORD=Zq9xhunter"));
      const found = finder(assize);
      expect([await found({ q: "acme 7731" }), await found({ q: "zq9x" })]).toEqual([["c"], []]);

      const stricter = await openAssize({ ...assize.config, judge: { ...assize.config.judge, redact: ["ACME-\\d+"] } });
      onTestFinished(() => stricter.close());
      for (const table of ["listings", "listed_requests"])
        expect(JSON.stringify(await query(`select * from ${table}`))).not.toContain("acme");
      expect([await finder(stricter)({ q: "7731" }), await finder(stricter)({ q: "deploy" })]).toEqual([[], ["c"]]);

      expect((await home.run(["forget", "c"])).code).toBe(0);
      expect(await finder(stricter)({ q: "deploy" })).toEqual([]);
      for (const table of ["listings", "listed_requests"]) expect(await query(`select * from ${table}`)).toEqual([]);
    });

    it("gives the waste that rules found as a floor", async () => {
      const { get } = await teams(newDatabase);
      const { conversations } = (await get("/v1/conversations?evaluator=rules&has=waste")).json;
      expect(conversations).toMatchObject([{ id: "bad", result: { waste: { at_least: true } } }]);
    });

    it("filters and sorts alike in the API, the page and the command", async () => {
      const { get, home, assize } = await teams(newDatabase);
      const [{ id: pattern }] = (await listPatterns(assize, { judgedBy: "rules" })).patterns;
      const asked = {
        "sort=date": ["late", "bad", "early"],
        "sort=updated": ["early", "bad", "late"],
        "sort=cost": ["bad", "early", "late"],
        "sort=waste&limit=1": ["bad"],
        "q=refund": ["bad"],
        "q=payments": ["early"],
        "attribute=team=search&sort=date": ["late", "bad"],
        "attribute=team=search&attribute=version=1": ["bad"],
        "model=small": ["late"],
        "outcome=failed": ["bad"],
        "outcome=achieved": ["late"],
        "outcome=unjudged": ["early"],
        "outcome=unverified&evaluator=rules": ["bad"],
        "from=2026-10-20&to=2026-10-21": ["bad"],
        [`pattern=${pattern}`]: ["bad"],
        [`pattern=${pattern}&model=small`]: [],
      };
      for (const [query, ids] of Object.entries(asked)) {
        expect(idsOf((await get(`/v1/conversations?${query}`)).json), query).toEqual(ids);
        const listed = linksOf((await get(`/conversations?${query}`)).text).flatMap(
          (link) => /^\/conversations\/(\w+)$/.exec(link)?.[1] ?? [],
        );
        expect(listed, query).toEqual(ids);
        const flags = [...new URLSearchParams(query)].flatMap(([name, value]) => [`--${name}`, value]);
        expect(idsOf((await home.run(["list", ...flags, "--json"])).json()[0]), query).toEqual(ids);
      }
      expect((await get("/v1/conversations?q=refund")).json).toMatchObject({
        total: 1,
        conversations: [
          {
            date: "2026-10-20T14:00:00.000Z",
            model: "big",
            cost: { money: 4 },
            outcome: "failed",
            result: { failed: 1 },
          },
        ],
      });
      for (const wrong of ["team=search", "outcome=lost", "attribute=team", "from=2026-10-02&to=2026-10-01"])
        expect((await get(`/v1/conversations?${wrong}`)).status, wrong).toBe(400);
      const refused = await get("/conversations?q=refund&from=2026-10-02&to=2026-10-01");
      expect([refused.status, refused.text]).toEqual([400, expect.stringContaining('value="refund"')]);
    });

    it("opens the overview with the commonest patterns, whose counts lead to their conversations", async () => {
      const { get, land, assize } = await teams(newDatabase);
      await land(task("again", { passes: false }));
      await judgeOnce(assize, "again");
      const { text } = await get("/?evaluator=rules");
      expect(wordsOf(text)).toMatch(/Needs attention .* 2 100% .*These results are by rules/);
      const link = linksOf(text).find((one) => one.includes("pattern="));
      expect(idsOf((await get(`/v1${link}`)).json)).toEqual(["again", "bad"]);
      expect(linksOf((await get("/patterns?judged_by=rules")).text)).toContainEqual(
        expect.stringMatching(/^\/conversations\?pattern=/),
      );
      expect(wordsOf((await get("/?evaluator=rules&model=small")).text)).not.toContain("Needs attention");
    });

    it("lists the files that were judged apart, each with its runs", async () => {
      const { get, assize, home } = await teams(newDatabase);
      const spec = assize.specs.resolve(assize.specs.named("tone"), {});
      const order = documentOrder(spec, { replies: [{ id: "r1", reply: "Hello" }] }, "replies.csv");
      for await (const run of runByHand(assize, [order])) expect(run).toMatchObject({ status: "complete" });
      const files = (await get("/conversations?kind=documents&q=replies")).text;
      const run = linksOf(files).find((link) => link.includes("/runs/"));
      expect(wordsOf((await get(run)).text)).toContain("replies.csv");
      expect((await get("/v1/conversations")).json.total).toBe(3);

      const printed = /http:\/\/127\.0\.0\.1:7420(\S+)/.exec((await home.run(["judge", "bad", "--show", "1"])).stdout);
      expect(wordsOf((await get(printed[1])).text)).toContain("Refunds are slow");
    });

    it("gives each of more than can be counted once, page after page", async () => {
      const { assize, land } = await installation(newDatabase);
      const count = MOST_COUNTED + 300;
      const rounds = Array.from({ length: count }, (_, index) => ({
        v: 1,
        conversation: `c${index}`,
        attributes: { team: index < 100 ? "few" : "many" },
        steps: [
          {
            id: "u",
            kind: "input",
            text: index < 150 ? "rare" : "usual",
            time: `2026-10-${index % 20 ? 19 : 21}T10:00:00Z`,
          },
        ],
      }));
      await land(rounds);
      await catchUp(assize);
      const all = async (filter) => {
        const ids = [];
        for await (const conversations of listInPages(assize, { sort: "date", ...filter }))
          ids.push(...idsOf({ conversations }));
        expect(new Set(ids).size).toBe(ids.length);
        return ids.length;
      };
      expect((await listConversations(assize, { sort: "cost", limit: 1 })).total).toBeUndefined();
      expect(await all({ attributes: [["team", "many"]], sort: "cost", prefix: "c" })).toBe(count - 100);
      expect(await all({ q: "usu" })).toBe(count - 150);
      expect(await all({ to: "2026-10-20" })).toBe(count * 0.95);
      expect(await all({ q: "rare", attributes: [["team", "many"]] })).toBe(50);
    });
  });
}
