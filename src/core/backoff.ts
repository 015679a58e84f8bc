/** Pauses that double with each failure, up to the longest. */
export interface Backoff {
  firstMs: number;
  longestMs?: number;
}

/** The pause after one more failure than so many. A random `spread` from 0 to 1 keeps those who failed together from coming back together. */
export function backoffMs({ firstMs, longestMs = Infinity }: Backoff, earlierFailures: number, spread: number): number {
  return Math.ceil(Math.min(firstMs * 2 ** earlierFailures, longestMs) * (0.5 + spread / 2));
}

/** The pause that a server asked for, spread likewise but never shorter. */
export function askedPauseMs(askedMs: number, spread: number): number {
  return Math.ceil(askedMs + spread * (100 + askedMs / 10));
}
