export interface CommandRun {
  /** The digest of what was asked. */
  key: string;
  conversation: string;
  run: string;
}

/** The runs of each command that has not come to its end, by the digest of its arguments. */
export interface CommandRuns {
  of(command: string): Promise<CommandRun[]>;
  save(command: string, runs: readonly CommandRun[]): Promise<void>;
  remove(command: string): Promise<void>;
}
