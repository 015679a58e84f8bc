/** How often each of some things has come, on top of how often it had before a checkpoint. */
export class Counts {
  /** The counts that have risen since the checkpoint. */
  readonly risen = new Map<string, number>();

  constructor(private readonly before: (key: string) => number = () => 0) {}

  of(key: string): number {
    return this.risen.get(key) ?? this.before(key);
  }

  /** Counts one more, and says how many that makes. */
  add(key: string): number {
    const count = this.of(key) + 1;
    this.risen.set(key, count);
    return count;
  }
}
