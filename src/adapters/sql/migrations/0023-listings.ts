import type { ColumnTypes } from "../dialect.ts";

const RANKS = "date updated cost waste_model waste_mixed waste_rules worst_model worst_mixed worst_rules"
  .split(" ")
  .map((name) => `by_${name}`);

/** The list of conversations, which takes the place of the rankings. All that is stored is counted again to fill it. */
export const listings = ({ serialKey }: ColumnTypes): string[] => [
  `create table listings (
    id ${serialKey}, space text not null default 'default', conversation text not null, document integer not null,
    through integer not null, ${RANKS.map((rank) => `${rank} integer not null`).join(", ")},
    facets text not null, words text not null, requests text not null, targets text not null default 'null',
    unique (conversation, space))`,
  ...RANKS.map((rank) => `create index listings_${rank} on listings (${rank}, conversation)`),
  `create table listed_requests (
    key text not null, space text not null default 'default', conversation text not null, words text not null,
    primary key (key, space))`,
  "create index listed_requests_by_conversation on listed_requests (conversation)",
  // A whole value can be too long for PostgreSQL to index.
  "create index filings_by_value on filings (name, substr(value, 1, 200), conversation)",
  "drop table rankings",
  `insert into changes (conversation, space)
    select id, space from conversations where forgotten = 0
    union select conversation, space from runs where head_round = 0`,
];

/** Its full-text index. */
export const listingTerms = ({ fullTextIndex }: ColumnTypes): string[] => fullTextIndex;
