import { describe, expect, it } from "vitest";
import { AWKWARD, aRecord, aRound, idsOf, NOW } from "./records.ts";

/** The part of the store's contract that is about conversations. */
export function conversationTables(open) {
  describe("conversations", () => {
    it("come back as they were last saved, whatever their text", async () => {
      const { conversations } = await open();
      const longest = "語".repeat(512);
      const grown = aRecord(longest, {
        head: { round: 7, digest: "d" },
        title: "nul \0 and \x01\x01",
        attributes: { [AWKWARD]: AWKWARD },
        final: true,
        gaps: [[2, 3]],
        updatedAt: NOW + 1,
      });
      await conversations.save([aRecord(longest), aRecord("half", { title: "half \ud83d" })]);
      await conversations.save([grown]);
      expect(await conversations.get([longest, "absent", AWKWARD])).toEqual([grown]);
      expect(await conversations.get(["half"])).toMatchObject([{ title: "half \ufffd" }]);
    });

    it("are listed newest first and then by the bytes of their ids, a page at a time, without tombstones", async () => {
      const { conversations } = await open();
      const ids = ["B", "Z", "_x", "a", "a-b", "a0", "é", "😀"];
      await conversations.save([
        ...ids.toReversed().map((id) => aRecord(id)),
        aRecord("new", { updatedAt: NOW + 1 }),
        aRecord("gone", { forgotten: true }),
      ]);
      expect(idsOf(await conversations.list())).toEqual(["new", ...ids]);
      expect(idsOf(await conversations.list({ after: { updatedAt: NOW, id: "Z" }, limit: 2 }))).toEqual(["_x", "a"]);
    });

    it("are found by a prefix, in which no character is special", async () => {
      const { conversations } = await open();
      await conversations.save(["a%1", "ab", "A%2", "😀x"].map((id) => aRecord(id)));
      const found = async (prefix) => idsOf(await conversations.list({ prefix }));
      expect([await found("a%"), await found("😀"), await found("\0")]).toEqual([["a%1"], ["😀x"], []]);
    });
  });

  describe("rounds", () => {
    it("are read whole, however many there are and however far apart", async () => {
      const { rounds } = await open();
      const numbers = Array.from({ length: 151 }, (_, index) => 1 + index * 1_000_000);
      await rounds.save(numbers.map((number) => aRound("c", number)));
      expect((await rounds.between("c", 0, 2 ** 31)).map(({ number }) => number)).toEqual(numbers);
      expect(await rounds.between("c", 0, numbers[99])).toHaveLength(100);
    });

    it("are read in order between two numbers, and counted in bytes", async () => {
      const { rounds } = await open();
      const saved = [10, 2, 1].map((number) => aRound("c", number, `chain-${number}`));
      await rounds.save([...saved, aRound("other", 2)]);
      const read = await rounds.between("c", 1, Number.MAX_SAFE_INTEGER);
      expect(read.map(({ round }) => round)).toEqual([saved[1].round, saved[0].round]);
      expect(await rounds.bytes(["c"])).toBe(
        Buffer.byteLength(saved.map(({ round }) => JSON.stringify(round)).join("")),
      );
      expect(await rounds.bytes(["absent"])).toBe(0);
    });

    it("wait behind a gap with no head, and gain one when they are saved again", async () => {
      const { rounds } = await open();
      await rounds.save([aRound("c", 1, "chain-1"), aRound("c", 3)]);
      expect(await rounds.held(aRecord("c", { head: { round: 1 }, held: 1 }))).toEqual([aRound("c", 3)]);
      expect(await rounds.headAt("c", 3)).toBeUndefined();

      await rounds.save([aRound("c", 3, "chain-3")]);

      expect(await rounds.headAt("c", 2)).toEqual({ round: 1, digest: "chain-1" });
      expect(await rounds.headAt("c", 3)).toEqual({ round: 3, digest: "chain-3" });
    });

    it("give the digests and versions that are asked for and there", async () => {
      const { rounds } = await open();
      const version = { key: "k", digest: "d", revision: 2 ** 53 - 1, conversation: "c" };
      await rounds.save([aRound("c", 1), aRound("c", 2)]);
      await rounds.addVersions([version, { ...version, key: "other" }]);
      expect(await rounds.digests([2, 3].map((number) => ({ conversation: "c", number })))).toEqual([
        { conversation: "c", number: 2, digest: "digest-2" },
      ]);
      expect(await rounds.versions(["k", "absent"])).toEqual([version]);
    });
  });

  it("gives a receipt once, and drops those that nobody came for", async () => {
    const { receipts } = await open();
    const refused = { id: "header \0", landed: 0, refusal: AWKWARD };
    await receipts.add([{ id: "old", landed: 1 }], NOW - 2 * 86_400_000);
    await receipts.add([refused], NOW);
    await receipts.add([{ id: refused.id, landed: 5 }], NOW);
    expect(await receipts.collect([refused.id], NOW)).toEqual([refused]);
    expect(await receipts.collect([refused.id, "old"], NOW)).toEqual([]);
  });

  it("keeps the latest memo of each key, in its own space", async () => {
    const store = await open();
    const memo = (digest) => ({ key: "k", digest, value: { ids: [digest] } });
    await store.memos.save([memo("first")]);
    await store.memos.save([memo("second")]);
    expect([...(await store.memos.get(["k", "other"]))]).toEqual([["k", memo("second")]]);
    expect((await store.in("other").memos.get(["k"])).size).toBe(0);
  });

  it("keeps each watcher's latest cursors", async () => {
    const { cursors } = await open();
    const cursor = (offset) => ({ key: "file", offset, digest: "d", history: 0, stamp: "s" });
    await cursors.save("laptop", [cursor(1)]);
    await cursors.save("laptop", [cursor(2), cursor(2 ** 33)]);
    await cursors.save("other", [cursor(3)]);
    expect(await cursors.of("laptop")).toEqual([cursor(2 ** 33)]);
  });

  it("keeps what receivers were sent by shelf, where adding replaces nothing and saving does", async () => {
    const { inbox } = await open();
    const kept = (id, more = {}) => ({ batch: "trace", id, receivedAt: NOW, body: "a file with \0 and \x01", ...more });
    await inbox.add(
      "span",
      ["a", "b", "c", "a"].map((id) => kept(id)),
    );
    await inbox.add("span", [kept("a", { body: "again" })]);
    await inbox.add("asz", [kept("c", { conversation: "chat" })]);
    await inbox.save("span", [kept("b"), kept("b", { conversation: "chat" })]);
    await inbox.remove("span", "trace", ["c"]);
    expect(idsOf(await inbox.ofBatch("span", "trace")).sort()).toEqual(["a", "b"]);
    expect(await inbox.ofBatch("span", "trace", ["a"])).toEqual([kept("a")]);
    expect(await inbox.ofConversation("span", "chat")).toEqual([kept("b", { conversation: "chat" })]);
  });

  it("keeps each conversation's latest policy states", async () => {
    const { policyStates } = await open();
    await policyStates.save(new Map([["c", [{ policy: "first" }]]]));
    await policyStates.save(new Map([["c", [{ policy: AWKWARD }]]]));
    expect(await policyStates.get(["c", "absent"])).toEqual(new Map([["c", [{ policy: AWKWARD }]]]));
  });
}
