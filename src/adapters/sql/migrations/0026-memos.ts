/** Results that are costly to work out again, such as what an import made of some files. */
export const memos = (): string[] => [
  `create table memos (
    key text not null, digest text not null, body text not null, space text not null default 'default', primary key (key, space))`,
];
