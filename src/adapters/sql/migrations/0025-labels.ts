/**
 * A label holds the right answer, a reason and where it came from, and may be of a run's verdict on the whole.
 * The cases that guidance was drafted from are kept too.
 */
export const labels = (): string[] => [
  `create table labels_next (
    run text not null, verdict text not null, source text not null, conversation text not null, agrees integer, answer text,
    reason text, draw integer, labelled_at integer not null, space text not null default 'default',
    primary key (run, verdict, source, space))`,
  `create table drafting_cases (
    conversation text not null, unit text not null, drafted text not null, space text not null default 'default',
    primary key (conversation, unit, space))`,
];

/** The marks that readers had made. Their times fit PostgreSQL's new column only once the migration that makes it has ended. */
export const earlierLabels = (): string[] => [
  `insert into labels_next (run, verdict, source, conversation, agrees, labelled_at, space)
    select run, cast(verdict as text), 'mark', conversation, agrees, labelled_at, space from labels`,
  "drop table labels",
  "alter table labels_next rename to labels",
  "create index labels_of_conversation on labels (conversation)",
];
