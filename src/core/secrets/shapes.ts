/**
 * Secrets that can be told by their own shape. Every counted repeat here has a limit, or a run of megabytes would
 * overflow the engine's stack, and a failed match would be tried again from each character.
 *
 * secretlint is not used: it finds no secret by its name, obeys a `secretlint-disable` comment in the text that it
 * scans, and is asynchronous, while the core is not.
 */

/** What stands where a secret was. */
export const MASK = "[redacted]";

/** Tokens that their issuers made recognisable: the fixed start, which keeps the scan fast, and what follows it. */
const TOKENS: Record<string, readonly [start: RegExp, rest: RegExp]> = {
  "Anthropic, OpenAI, OpenRouter, Langfuse": [/sk-(?:ant|proj|svcacct|admin|or|lf)-/, /[\w-]{20,4096}/],
  "OpenAI's older keys, and many that copy them": [/sk-/, /[A-Za-z0-9]{20,4096}/],
  Assize: [/assize_/, /[0-9a-f]{48}/],
  Stripe: [/(?:[sr]k_(?:live|test)|whsec)_/, /[A-Za-z0-9]{16,4096}/],
  "AWS access key": [/(?:AKIA|ASIA)/, /[A-Z0-9]{16}\b/],
  Bedrock: [/(?:ABSK|bedrock-api-key-)/, /[A-Za-z0-9+/]{40,4096}=*/],
  GitHub: [/gh[pousr]_/, /[A-Za-z0-9]{30,4096}/],
  "GitHub, fine-grained": [/github_pat_/, /\w{40,4096}/],
  GitLab: [/gl(?:pat|dt|rt|ptt|oas|cbt)-/, /[\w-]{20,4096}(?:\.\w{2}\.\w{9})?/],
  Slack: [/(?:xox[abcdeoprs]|xapp)-/, /[A-Za-z0-9-]{10,4096}/],
  "Google API key": [/AIza/, /[\w-]{35}/],
  "Google OAuth": [/(?:GOCSPX-|ya29\.)/, /[\w-][\w.-]{20,4096}[\w-]/],
  "Hugging Face, Groq, Replicate, Notion": [/(?:hf|gsk|r8|ntn)_/, /[A-Za-z0-9]{30,4096}/],
  "xAI, Perplexity": [/(?:xai|pplx)-/, /[A-Za-z0-9]{40,4096}/],
  "NVIDIA, PyPI": [/(?:nvapi-|pypi-AgE)/, /[\w-]{50,4096}/],
  LangSmith: [/lsv2_(?:pt|sk)_/, /\w{32,4096}/],
  npm: [/npm_/, /[A-Za-z0-9]{36}/],
  "Docker, Figma, Linear, Supabase": [/(?:dckr_[po]at|figd|lin_api|sb_secret)_/, /[\w-]{27,4096}/],
  "Shopify, DigitalOcean, Supabase's own API": [/(?:shp(?:at|ca|pa|ss)|do[opr]_v1|sbp)_/, /[A-Za-z0-9]{32,4096}/],
  Vercel: [/vc[piark]_/, /[A-Za-z0-9]{24,4096}/],
  Databricks: [/dapi/, /[a-f0-9]{32}(?:-\d)?/],
  SendGrid: [/SG\./, /[\w-]{16,64}\.[\w-]{16,128}/],
  "Grafana, Sentry, 1Password": [/(?:glc_|glsa_|sntry[su]_|ops_(?=eyJ))/, /[\w+/]{32,4096}=*/],
  Vault: [/hv[sbr]\./, /[\w-]{24,4096}/],
  Atlassian: [/ATATT3/, /[\w=-]{40,4096}/],
  age: [/AGE-SECRET-KEY-1/, /[A-Z0-9]{58}/],
  JWT: [/eyJ(?<![\w-]{2}eyJ)/, /[\w-]{8,2000}\.eyJ[\w-]{8,8192}\.[\w-]*/],
};

const anyOf = (sources: readonly string[]): string => `(?:${sources.join("|")})`;
const TOKEN = new RegExp(anyOf(Object.values(TOKENS).map(([start, rest]) => start.source + rest.source)), "g");
const TOKEN_START = anyOf(Object.values(TOKENS).map(([start]) => start.source));

/** A token starts a word. In JSON that a tool printed, `\n` also ends the word before it, as `%20` does in a URL. */
const MID_WORD = /(?<!\\|%[\dA-F])[A-Za-z0-9]$/;

/** A key whose end was cut off is masked as far as its base64 goes. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:[^-]|-(?!----)){0,16384}-----END [A-Z ]{0,40}-----|(?:(?:\s|\\[nr]){1,20}[A-Za-z0-9+/=]{16,4096}){1,256})/g;

/** One argument of a command, unless it is a variable or another option. */
const ARGUMENT = /(?:'[^'\n$<[][^'\n]{0,200}'|"[^"\n$<[][^"\n]{0,200}"|[^\s"'`$<[\\-][^\s"'`\\]{0,200})/.source;
/** The rest of a command, up to an option. */
const UP_TO = /(?:[^\n|;]|(?<=\\)\n){0,160}? /.source;

/** Secrets known only by what comes before them, which is kept. */
const AFTER_A_LEAD = [
  /(:\/\/[^\s:/@"']{0,100}:)(?!\$[{(A-Z]|[<{[*]|%s@)[^\s/"']{1,200}(?=@)/g,
  /(:\/\/)(?=[a-z]{0,40}\d)[A-Za-z0-9]{32,200}(?=@|:x-oauth-basic@|:@)/g,
  /(IDENTIFIED BY ')[^'\n]{1,200}/g,
  /(Bearer )(?=[\w.~+/=-]{0,19}\d)[\w.~+/=-]{20,4096}/g,
  /(hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{24,200}/g,
  /(api\.telegram\.org\/bot)\d{6,12}:[\w-]{30,50}/g,
  new RegExp(`(\\bcurl(?= )${UP_TO}(?:-u ?|--user[ =])\\\\?["']?[^\\s:"']{0,100}:)${ARGUMENT}`, "g"),
  new RegExp(`(\\b(?:mysql(?:dump|admin)?|mariadb)(?= )${UP_TO}-p)${ARGUMENT}`, "g"),
  new RegExp(`(\\b(?:sshpass -p ?|(?:docker|podman|az|oc) login${UP_TO}-p |redis-cli${UP_TO}-a ))${ARGUMENT}`, "g"),
];

/** A text without the secrets that have a well-known shape. */
export function maskShapes(text: string): string {
  const masked = text
    .replace(PRIVATE_KEY, MASK)
    .replace(TOKEN, (token, at: number, whole: string) =>
      MID_WORD.test(whole.slice(Math.max(0, at - 3), at)) ? token : MASK,
    );
  return AFTER_A_LEAD.reduce((rest, shape) => rest.replace(shape, `$1${MASK}`), masked);
}

/** The start of a token, a private key, a URL's password or a card number, where a text was cut. */
const CUT_SHORT = new RegExp(
  `${anyOf([
    `(?<![A-Za-z0-9])${TOKEN_START}[\\w.+/=-]{1,300}`,
    /(?<=PRIVATE KEY----- ?)[A-Za-z0-9+/=]{1,16}/.source,
    /(?<=Bearer )[\w.~+/=-]{1,20}/.source,
    /(?<=:\/\/[^\s:/@]{0,100}:)(?!\d{1,5}…)[^\s/@[]{1,200}/.source,
    /(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){4,12}[ -]?/.source,
  ])}(?=…)`,
  "g",
);

/** A short text that may have been cut, such as a title, without the first part of a secret before an ellipsis. */
export function maskCutShapes(text: string): string {
  return text.includes("…") ? text.replace(CUT_SHORT, MASK) : text;
}
