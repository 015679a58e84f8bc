import { resolve } from "node:path";
import { html } from "hono/html";
import type { Assize } from "../../app/open.ts";
import { spaceEntered } from "../../app/spaces.ts";
import { isAdministrator } from "../../core/access.ts";
import { spaceOption } from "../../core/spaces.ts";
import { shellWord } from "../../core/text.ts";
import type { Content } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";

const ROUND = `{"v": 1, "conversation": "c-1", "steps": [
  {"id": "u1", "kind": "input", "text": "Hello"},
  {"id": "a1", "kind": "reply", "text": "Hi"}]}`;

/** What an installation with no conversations shows: the ways to get some in. `origin` is the server's address. */
export function welcomePage(assize: Assize, origin: string): Page {
  const space = spaceOption(spaceEntered(assize));
  const place = placeOptions(assize);
  // Without a token of the space, what is sent would land in the default one.
  const token = `TOKEN=$(assize token create${space} --role ingest${place})\n`;
  const way = (title: string, words: Content, commands: string) =>
    html`<article class="panel stack"><h2>${title}</h2><p class="note">${words}</p><pre>${commands}</pre></article>`;
  const ways = [
    way(
      "Judge files that you have",
      `Claude Code and Codex sessions, message lists, trajectories and spans. Run it ${place ? "on this server's machine" : "with this server's data folder or configuration"}.`,
      `assize judge ~/.claude/projects${space}${place}\nassize judge session.jsonl${space}${place}`,
    ),
    way(
      "Follow agents as they work",
      "Publishes each round as session files grow. A policy in assize.yaml says when they are judged.",
      `assize watch${space || " --attribute team=payments"}${place}`,
    ),
    way(
      "Send rounds from your own agent",
      space ? "The token decides the space." : "If the server was started with a token, add it as a bearer token.",
      `${space && token}curl ${origin}/v1/rounds${space && ' --oauth2-bearer "$TOKEN"'} -d '\n${ROUND}'`,
    ),
    way(
      "Point OpenTelemetry here",
      "GenAI and OpenInference spans become conversations.",
      `OTEL_EXPORTER_OTLP_ENDPOINT=${origin}\nOTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf${space && '\nOTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$TOKEN"'}`,
    ),
  ];
  const lead = html`<p class="note">Once there are some, this page says which agents fail their users, where money is wasted, and why.</p>`;
  return {
    title: "No conversations yet",
    place: "Overview",
    body: [masthead("No conversations yet", lead), html`<div class="pair">${ways}</div>`],
  };
}

/** The options with which a command reaches this server's store from any folder. Only an administrator is told its paths. */
function placeOptions({ config: { file, dataFolder }, principal }: Assize): string {
  if (!isAdministrator(principal)) return "";
  return `${file ? ` --config ${shellWord(resolve(file))}` : ""} --data ${shellWord(resolve(dataFolder))}`;
}
