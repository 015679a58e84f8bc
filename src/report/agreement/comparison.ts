import type { ComparedCase } from "../../core/agreement/agreement.ts";
import { type Comparison, judgeText, type VariantPairing } from "../../core/agreement/comparison.ts";
import type { Judgment } from "../../core/agreement/judgments.ts";
import type { Pairing } from "../../core/agreement/pairing.ts";
import type { ReaderAgreement } from "../../core/agreement/readers.ts";
import { groupBy } from "../../core/collections.ts";
import { counted, oneLine } from "../../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../../core/view.ts";
import { plain, type Terminal } from "../terminal.ts";
import { figuresLines, labelsText, shareText } from "./figures.ts";

const QUOTED_BYTES = 300;
const NAMES_SHOWN = 12;

const draftedText = (labels: number): string => `${counted(labels, "label")} that guidance was drafted from`;

/** A comparison's figures, then what was left out of them, then its first `most` disagreements. */
export function comparisonLines(comparison: Comparison, most: number, terminal: Terminal): string[] {
  const { reference, disagreements, abstentions, failures, unused_labels, unpaired, drafted_from } = comparison;
  const isSheet = !("evaluator" in reference);
  const against =
    "labels" in reference
      ? `"${reference.column}" in ${reference.labels}`
      : "stored" in reference
        ? reference.stored
        : reference.evaluator;
  const other = isSheet ? "label" : plain(against);
  const names = (items: readonly string[]) =>
    plain(items.slice(0, NAMES_SHOWN).join(", ")) +
    (items.length > NAMES_SHOWN ? ` and ${items.length - NAMES_SHOWN} more` : "");
  const apart = [
    ...(drafted_from ? [draftedText(drafted_from)] : []),
    ...(abstentions.length > 0 ? [`Abstained: ${names(abstentions.map(nameOf))}`] : []),
    ...Array.from(
      groupBy(failures, ({ reason }) => (isSheet && reason ? ` (${plain(oneLine(reason, QUOTED_BYTES))})` : "")),
      ([why, own]) => `Failed${why}: ${names(own.map(nameOf))}`,
    ),
    ...Array.from(
      groupBy(unused_labels, ({ why }) => why),
      ([why, own]) =>
        `${counted(own.length, "row")}, ${plain(why)}: ${names(own.map(({ name, line }) => `${name} (line ${line})`))}`,
    ),
    ...(unpaired > 0 ? [`${counted(unpaired, "judgment")} with no ${isSheet ? "label" : "counterpart"}`] : []),
  ];
  return [
    ...heading(comparison, against, terminal),
    ...figuresLines(comparison, isSheet ? "Label" : other, terminal),
    ...section(
      "Left out",
      apart.flatMap((line) => terminal.wrap(line, "  - ")),
      terminal,
    ),
    ...listed(disagreements, most, terminal, (one) => disagreementLines(one, other, terminal)),
    "",
  ];
}

/** How two judges did on the same labels, and whether that sets them apart. */
export function pairingText({ cases, errors, only, p, better }: Pairing, a: string, b: string): string {
  if (cases === 0) return `No label is left on which ${a} and ${b} both gave a verdict, so nothing was measured.`;
  const chance = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
  return [
    `On ${counted(cases, "label")}, ${a} makes ${counted(errors.a, "error")} and ${b} makes ${errors.b}.`,
    `The first alone is right on ${only.a}, and the second alone on ${only.b}.`,
    better ? `So ${{ a, b }[better]} is better (${chance}).` : `That is within noise (${chance}).`,
  ].join(" ");
}

/** Each pair of variants or evaluators. */
export function pairingLines(pairs: readonly VariantPairing[], terminal: Terminal): string[] {
  const nameOf = ({ judge, standard, evaluator }: VariantPairing["a"]) =>
    `${judgeText(judge, standard)} by ${evaluator}`;
  const lines = pairs.flatMap((pair) => {
    const leftOut = pair.drafted_from > 0 ? ` Left out: ${draftedText(pair.drafted_from)}.` : "";
    return terminal.wrap(plain(pairingText(pair, nameOf(pair.a), nameOf(pair.b)) + leftOut), "  - ");
  });
  return section("Which is better", lines, terminal).slice(1);
}

/** How often readers agreed with each answer, and where they did not. */
export function readerLines(agreement: ReaderAgreement, most: number, terminal: Terminal): string[] {
  const { answers, disagreements } = agreement;
  const rows = answers.length > 1 ? [...answers, { ...agreement, answer: "All" }] : answers;
  return [
    ...heading(agreement, "readers", terminal),
    ...terminal.table(
      columnsOf(wideColumn("The judge said"), figureColumns("Read", "Agreed"), "Share (95% interval)"),
      rows.map(({ answer, reviewed, agreed, share }) => [plain(answer), `${reviewed}`, `${agreed}`, shareText(share)]),
    ),
    ...listed(disagreements, most, terminal, (one) => [
      ...terminal.wrap(
        `${terminal.paint("bold", plain(nameOf(one)))}  run ${one.run}, judge ${plain(one.answer)}`,
        "  ",
      ),
      ...quoted("judge", one.reason, terminal),
    ]),
    "",
  ];
}

function heading(
  about: Pick<Comparison, "judge" | "standard" | "verdict" | "evaluator">,
  against: string,
  terminal: Terminal,
) {
  const { judge, standard, verdict, evaluator } = about;
  return [
    ...terminal.wrap(
      terminal.paint("bold", plain(`${judgeText(judge, standard)} (${verdict}): ${evaluator} against ${against}`)),
    ),
    "",
  ];
}

function section(title: string, lines: readonly string[], terminal: Terminal): string[] {
  return lines.length > 0 ? ["", terminal.paint("bold", title), ...lines] : [];
}

function listed<T>(all: readonly T[], most: number, terminal: Terminal, linesOf: (one: T) => string[]): string[] {
  const more = all.length > most ? [terminal.paint("dim", `  and ${all.length - most} more, which --all shows`)] : [];
  return section(counted(all.length, "disagreement"), [...all.slice(0, most).flatMap(linesOf), ...more], terminal);
}

function disagreementLines(one: ComparedCase, other: string, terminal: Terminal): string[] {
  const answers = `${other} ${labelsText(one.expected)}, judge ${labelsText(one.judged)}`;
  return [
    ...terminal.wrap(`${terminal.paint("bold", plain(nameOf(one)))}  ${answers}`, "  "),
    ...quoted("reply", one.text, terminal),
    ...quoted("judge", one.reason, terminal),
    ...quoted(other, one.expected_reason, terminal),
  ];
}

function quoted(who: string, text: string | undefined, terminal: Terminal): string[] {
  return text ? terminal.wrap(plain(oneLine(text, QUOTED_BYTES)), `    ${terminal.paint("dim", `${who}:`)} `) : [];
}

/** A reply of a file is known by its own id. */
function nameOf({
  subject,
  item,
  item_label = item,
  text,
}: Pick<Judgment, "subject" | "item" | "item_label" | "text">): string {
  return [text === undefined && subject, item_label].filter(Boolean).join(" ");
}
