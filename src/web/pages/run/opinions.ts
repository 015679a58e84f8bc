import { html } from "hono/html";
import { labellables } from "../../../app/labels.ts";
import { itemLabelsOf } from "../../../core/agreement/judgments.ts";
import type { Labellable } from "../../../core/agreement/labels.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { labelOf } from "../../../core/conversation/step.ts";
import { percentText } from "../../../core/format.ts";
import type { Verdict } from "../../../core/ports/judge.ts";
import type { Label } from "../../../core/ports/labels.ts";
import { isJudgedByRules } from "../../../core/run/record.ts";
import { type Run, runHeader } from "../../../core/run/run.ts";
import { oneLine, spaced } from "../../../core/text.ts";
import { columnsOf, figureColumns, type VerdictKey, wideColumn } from "../../../core/view.ts";
import { type Content, choice, modelsWords, section, table, worded } from "../parts/html.ts";
import { runPath } from "../parts/paths.ts";

/** The buttons by which a reader labels a run's verdicts. A failure to judge is no verdict, and has none. */
export class Opinions {
  readonly #verdicts: readonly Verdict[];
  readonly #labellables: ReadonlyMap<Label["verdict"], Labellable>;
  readonly #itemLabels: ReturnType<typeof itemLabelsOf>;
  /** The names of the verdicts that the report shows in places of their own. */
  readonly #placed = new Set<string>();

  constructor(
    private readonly run: Run,
    private readonly labels: readonly Label[],
    private readonly material: Conversation,
  ) {
    this.#verdicts = run.closing?.verdicts ?? [];
    this.#itemLabels = itemLabelsOf(run);
    this.#labellables = new Map(labellables(run).map((asked) => [asked.key, asked]));
  }

  /** For the verdict with this name on this item. */
  on({ name, item, label }: VerdictKey): Content {
    this.#placed.add(name);
    const isIt = (one: Verdict) => one.name === name && one.item === item && one.label === (label ?? one.label);
    return this.#form(this.#verdicts.findIndex(isIt));
  }

  /** A list of the verdicts that have no card. */
  get others(): Content {
    const rows = this.#verdicts.flatMap(({ name, item, label, score = 0, reason = "", error }, place) =>
      error || this.#placed.has(name)
        ? []
        : [
            [
              html`${worded(name)}${item && ` ${this.#shown(item)}`}: <b>${label ? spaced(label) : percentText(score)}</b><small>${this.#reasonHtml(oneLine(reason, 200))}</small>`,
              this.#form(place),
            ],
          ],
    );
    const columns = columnsOf(wideColumn("Verdict"), figureColumns("Your view"));
    return rows.length > 0 && section("Do you agree?", table("Verdicts", columns, rows));
  }

  #shown(item: string | undefined): string | undefined {
    const step = item === undefined ? undefined : this.material.step(item);
    return this.#itemLabels.get(item) ?? (step ? labelOf(step) : item);
  }

  #reasonHtml(reason: string): Content {
    return isJudgedByRules(runHeader(this.run)) ? reason : modelsWords(reason);
  }

  #form(place: number): Content {
    const verdict = this.#verdicts[place];
    if (!verdict || verdict.error) return false;
    const { agrees, answer, reason } = this.labels.find((label) => label.verdict === place) ?? {};
    const action = `${runPath(this.run.conversation, this.run.number)}/verdicts/${place}`;
    const others = this.#labellables.get(place)?.scale.values.filter((value) => value !== verdict.label) ?? [];
    const options = [["", "Not given"], ...others.map((value) => [value, spaced(value)])];
    const correction = html`<form class="correction" method="post" action="${action}" aria-label="What was right">
      ${others.length > 0 && choice("The right answer", "answer", options, answer?.[0])}
      <label>Why<input name="reason" maxlength="1000" value="${reason}"></label><button name="view" value="disagree">Save</button></form>`;
    // Pressing the button that is down takes the label back.
    const button = (view: string, tone: string, pressed: boolean) =>
      html`<button name="view" value="${pressed ? "none" : view}" class="${tone}" aria-pressed="${`${pressed}`}">${worded(view)}</button>`;
    return html`<form class="opinion" id="verdict-${place}" method="post"
      action="${action}"
      aria-label="Your view of ${verdict.name} ${this.#shown(verdict.item)}"
      >${button("agree", "good", agrees === true)}${button("disagree", "bad", agrees === false)}</form>${agrees === false && correction}`;
  }
}
