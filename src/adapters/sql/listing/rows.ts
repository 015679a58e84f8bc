import type { Generated } from "kysely";
import type { ConversationTotals } from "../../../core/analytics/conversation-totals.ts";
import type { JudgedBy } from "../../../core/analytics/run-figures.ts";
import { dayOf, type Sums } from "../../../core/analytics/sums.ts";
import { distinct, groupBy, sumOf } from "../../../core/collections.ts";
import { derivedId, digestOf } from "../../../core/digest.ts";
import { facetsOf, pointsOf, shownRun } from "../../../core/listing/facets.ts";
import { searchWordsOf } from "../../../core/listing/words.ts";
import { concealValue, type Hiding } from "../../../core/navigation/hiding.ts";
import type { ListingChange, Listings } from "../../../core/ports/listings.ts";
import { withoutColours } from "../../../core/text.ts";
import { insert, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";
import { facetText, termsText } from "./terms.ts";

/** A column for each order of the list, in which the least comes first. */
export type Ranks = Record<`by_${"date" | "updated" | "cost" | `${"waste" | "worst"}_${JudgedBy}`}`, number>;

/** The table by which conversations are found. Its `facets` and `words` are in the database's full-text index. */
export interface ListingSchema {
  listings: Ranks & {
    id: Generated<number>;
    conversation: string;
    document: number;
    through: number;
    facets: string;
    words: string;
    /** The words of its requests, each once. */
    requests: string;
    /** JSON: the words of its targets, so that only those of new ones are masked. */
    targets: string;
  };
  /** Each request's own words, so that those of one that is replaced can be taken out. */
  listed_requests: { key: string; conversation: string; words: string };
}

/** The words of so many statements, which have this digest together. */
interface TargetWords {
  count: number;
  digest: string;
  words: string[];
}

const NO_TARGETS: TargetWords = { count: 0, digest: "", words: [] };

/** So much of a request is indexed. More is masked, since a cut can hide a secret's shape. */
const [REQUEST_LENGTH, MASKED_LENGTH] = [20_000, 28_000];
/** The words of later requests are left out once the different words of a conversation's earlier ones are this long together. */
const MOST_WORDS_LENGTH = 200_000;
const BELOW_ANY_MONEY = 1e12;

/** What has a price comes before what has only tokens. */
const sizeOf = ({ money, tokens }: Pick<Sums, "money" | "tokens">): number =>
  money > 0 ? Math.round(money * 1e9) : tokens - BELOW_ANY_MONEY;

function ranksOf({ totals, updatedAt, lastStepAt }: ListingChange, dateWas: number | undefined): Ranks {
  const times = totals.lastStepOn ? [lastStepAt, dateWas] : [updatedAt];
  const onItsDay = times.flatMap((time) => (time !== undefined && dayOf(time) === totals.day ? time : []));
  const waste = (by: JudgedBy) => -sizeOf(shownRun(totals, by)?.waste ?? { money: 0, tokens: -1 });
  const spent = (unit: "money" | "tokens") => sumOf(totals.spend, ({ all }) => all[unit]);
  return {
    by_date: -Math.max(Date.parse(totals.day), ...onItsDay),
    by_updated: -updatedAt,
    by_cost: -sizeOf({ money: spent("money"), tokens: spent("tokens") }),
    by_waste_model: waste("model"),
    by_waste_mixed: waste("mixed"),
    by_waste_rules: waste("rules"),
    by_worst_model: worstRank(totals, "model"),
    by_worst_mixed: worstRank(totals, "mixed"),
    by_worst_rules: worstRank(totals, "rules"),
  };
}

/** The lowest score first, and then the most waste, in millionths. What is not judged comes last. */
function worstRank(totals: ConversationTotals, by: JudgedBy): number {
  const run = shownRun(totals, by);
  if (!run) return Number.MAX_SAFE_INTEGER;
  return pointsOf(run) * 1e9 - Math.min(Math.round((run.waste?.money ?? 0) * 1e6), 1e9 - 1);
}

/** Writes the list's table. Every text is masked before it is cut into words. */
export function listingRows(db: Db, space: string, hiding: Hiding): Omit<Listings, "find"> {
  const maskedWords = (text: string): string[] =>
    searchWordsOf(withoutColours(concealValue(text.slice(0, MASKED_LENGTH), hiding)).slice(0, REQUEST_LENGTH));

  /** Stores the new requests, and gives each conversation's words. Earlier requests are read only if one has gone. */
  async function saveRequests(changes: readonly ListingChange[], stored: ReadonlyMap<string, { requests: string }>) {
    const keys = changes.flatMap(({ totals: { conversation }, requests }) =>
      stored.get(conversation)?.requests ? Array.from(requests.keys(), (step) => derivedId(conversation, step)) : [],
    );
    const gone = await whereIn(db.deleteFrom("listed_requests").returning("conversation"), "key", keys);
    const shrunk = new Set(gone.map(({ conversation }) => conversation));
    const left = groupBy(
      await whereIn(db.selectFrom("listed_requests").select(["conversation", "words"]), "conversation", [...shrunk]),
      ({ conversation }) => conversation,
    );

    const added: ListingSchema["listed_requests"][] = [];
    const asked = new Map<string, string[]>();
    for (const { totals, requests } of changes) {
      const { conversation } = totals;
      const earlier = shrunk.has(conversation)
        ? (left.get(conversation) ?? []).map(({ words }) => words).join(" ")
        : stored.get(conversation)?.requests;
      const known = new Set(earlier ? earlier.split(" ") : []);
      let length = sumOf(known, (word) => word.length);
      for (const [step, text] of requests) {
        const words = text && length <= MOST_WORDS_LENGTH ? maskedWords(text) : [];
        if (words.length > 0) added.push({ key: derivedId(conversation, step), conversation, words: words.join(" ") });
        for (const word of words.filter((one) => !known.has(one))) {
          known.add(word);
          length += word.length;
        }
      }
      asked.set(conversation, [...known]);
    }
    await insert(db, "listed_requests", added);
    return asked;
  }

  function targetsAfter(stored: TargetWords, statements: readonly string[]): TargetWords {
    const known = digestOf(statements.slice(0, stored.count)) === stored.digest ? stored : NO_TARGETS;
    const words = distinct([...known.words, ...statements.slice(known.count).flatMap(maskedWords)]);
    return { count: statements.length, digest: digestOf(statements), words };
  }

  const listed = db.selectFrom("listings");
  return {
    async indexedThrough(ids) {
      const rows = await whereIn(listed.select(["conversation", "through"]), "conversation", ids);
      return new Map(rows.map(({ conversation, through }) => [conversation, through]));
    },

    async save(changes) {
      const ids = changes.map(({ totals }) => totals.conversation);
      const stored = await whereIn(
        listed.select(["conversation", "by_date", "requests", "targets"]),
        "conversation",
        ids,
      );
      const statements = await whereIn(
        db
          .selectFrom("findings")
          .select(["conversation", "statement"])
          .where("statement", "is not", null)
          .orderBy("conversation")
          .orderBy("run")
          .orderBy("position"),
        "conversation",
        ids,
      );
      const before = new Map(stored.map((row) => [row.conversation, row]));
      const requests = await saveRequests(changes, before);
      const statementsOf = groupBy(statements, ({ conversation }) => conversation);
      const rows = changes.map((change) => {
        const { totals, isDocument, title = "" } = change;
        const { conversation, through } = totals;
        const was = before.get(conversation);
        const asked = requests.get(conversation) ?? [];
        const targets = targetsAfter(
          JSON.parse(was?.targets ?? "null") ?? NO_TARGETS,
          (statementsOf.get(conversation) ?? []).map(({ statement }) => statement ?? ""),
        );
        const texts = [conversation, title, ...Object.values(totals.attributes)];
        const words = texts.flatMap(maskedWords).concat(targets.words, asked);
        return {
          conversation,
          document: Number(isDocument),
          through,
          ...ranksOf(change, was && -was.by_date),
          facets: facetText(space, facetsOf(totals, isDocument)),
          words: termsText(distinct(words).sort()),
          requests: asked.join(" "),
          targets: JSON.stringify(targets),
        };
      });
      await upsert(db, "listings", rows, { key: ["conversation"] });
    },
  };
}
