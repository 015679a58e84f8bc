/** Whether a text is an http(s) URL. */
export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** What the far end might read as a way up or out, however it decodes or splits the text. */
const ESCAPES = /\.\.|[\\\s\p{Cc}]|%(?:2e|2f|5c|25|[01])/iu;

/** `/tickets` is a prefix of `/tickets/7`, but not of `/tickets_private`. */
const ENDS_IN_A_NAME = /[\p{L}\p{N}]$/u;
const AFTER_A_NAME = /^(?:[/?#]|$)/;

/** An address as it is used: a URL in its one normal spelling, so that what was checked is what is fetched. */
export function normalised(address: string): string {
  return isWebAddress(address) ? new URL(address).href : address;
}

/**
 * The entry with the longest prefix that an address lies under. A URL's normal spelling ends its host with a slash, so
 * neither a longer host nor a user name can pass for the prefix's.
 */
export function prefixEntryFor<T extends { prefix: string }>(entries: readonly T[], address: string): T | undefined {
  return entries
    .filter(({ prefix }) => normalised(address).startsWith(normalised(prefix)))
    .toSorted((a, b) => b.prefix.length - a.prefix.length)[0];
}

/** The same for an address from a stranger, which also may hold nothing that leads back out or reads as an option. */
export function allowedEntryFor<T extends { prefix: string }>(entries: readonly T[], address: string): T | undefined {
  const entry = prefixEntryFor(entries, address);
  if (!entry) return undefined;
  const prefix = normalised(entry.prefix);
  const rest = normalised(address).slice(prefix.length);
  const isLookAlike = ENDS_IN_A_NAME.test(prefix) && !AFTER_A_NAME.test(rest);
  return isLookAlike || ESCAPES.test(rest) || rest.startsWith("-") ? undefined : entry;
}

/** An address as it is kept and shown: a URL loses its credentials, query and fragment. */
export function originOf(address: string): string {
  if (!/^[a-z][\w+.-]*:\/\//i.test(address)) return address;
  return normalised(address)
    .replace(/[?#].*/s, "")
    .replace(/\/\/[^/]*@/, "//");
}
