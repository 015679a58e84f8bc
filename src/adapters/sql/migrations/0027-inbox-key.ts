const COLUMNS = "shelf, batch, id, conversation, received_at, body, space";

/**
 * The inbox's key starts with the batch. Until PostgreSQL has statistics on a table that has just grown, it takes `shelf`
 * for a selective column, and reads a whole shelf in place of a few batches.
 */
export const inboxKey = (): string[] => [
  `create table rekeyed_inbox (
    shelf text not null, batch text not null, id text not null, conversation text, received_at bigint not null,
    body text not null, space text not null default 'default', primary key (batch, shelf, id, space))`,
  `insert into rekeyed_inbox (${COLUMNS}) select ${COLUMNS} from inbox`,
  "drop table inbox",
  "alter table rekeyed_inbox rename to inbox",
  "create index inbox_of_conversation on inbox (conversation, shelf)",
  "create index inbox_in_spaces on inbox (space) where space <> 'default'",
];
