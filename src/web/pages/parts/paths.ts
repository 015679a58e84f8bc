/** Where signing in at an OpenID provider begins. */
export const OIDC_BEGIN = "/sign-in/oidc";

/** Where the provider sends a browser back to. */
export const OIDC_CALLBACK = `${OIDC_BEGIN}/callback`;

type Parameters = Record<string, string | number | undefined | readonly string[]>;

/** A path with the parameters that have a value. One that has several is repeated. */
export function withQuery(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().flatMap((value): [string, string][] => (value ? [[name, `${value}`]] : [])),
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export const listPath = (filters: Parameters): string => withQuery("/conversations", filters);

export function conversationPath(id: string): string {
  return `/conversations/${encodeURIComponent(id)}`;
}

export function runPath(conversation: string, run: number): string {
  return `${conversationPath(conversation)}/runs/${run}`;
}
