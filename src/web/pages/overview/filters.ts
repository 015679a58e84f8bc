import { html } from "hono/html";
import { z } from "zod";
import { distinct } from "../../../core/collections.ts";
import { ALL_MODELS, type Overview, type OverviewFilter } from "../../../core/ports/overview.ts";
import { AttributePair, isInOrder } from "../../list-query.ts";
import { choice, type Html } from "../parts/html.ts";
import { listPath, withQuery } from "../parts/paths.ts";

/** A form sends a field that was left alone as an empty string. */
const field = <T>(schema: z.ZodType<T>) => z.preprocess((value) => value || undefined, schema.optional());
const day = field(z.iso.date("must be a day, such as 2026-10-19"));

/** What the tables of agents can be ranked by. */
export const RANKS = ["failures", "cost", "waste"] as const;

/** The overview's filters as its address holds them. */
export const Filters = z
  .object({
    from: day,
    to: day,
    attribute: field(z.string().refine((text) => AttributePair.safeParse(text).success, "must be NAME=VALUE")),
    model: field(z.string()),
    evaluator: field(z.string()),
    standard: field(z.string()),
    rank: field(z.enum(RANKS)),
  })
  .refine(isInOrder, { path: ["from"], error: "must not be after the last day" });
export type Filters = z.infer<typeof Filters>;

/** What the filters ask of the store. */
export function filterOf({ attribute, rank: _rank, ...others }: Filters): OverviewFilter {
  const [name, value = ""] = AttributePair.safeParse(attribute).data ?? [];
  return { ...others, attribute: name === undefined ? undefined : { name, value } };
}

type Narrowing = Parameters<typeof listPath>[0];

/** The addresses of the lists behind the overview's figures. Each takes what else narrows the list, and how it is sorted. */
export function linksOf({ evaluator, standard }: Overview, filters: Filters) {
  const { from, to, model } = filters;
  const under = (base: Narrowing) => (more: Narrowing) => {
    const attribute = distinct([filters.attribute ?? [], more.attribute ?? []].flat(2).map(String));
    return listPath({ from, to, model, ...base, ...more, attribute });
  };
  return {
    results: under({ evaluator, standard }),
    all: under({}),
    spend: under({ basis: "spend", sort: "cost" }),
    judging: under({
      basis: "judging",
      kind: "all",
      evaluator: filters.evaluator === ALL_MODELS ? undefined : filters.evaluator,
    }),
    codes: under({ kind: "all", evaluator: filters.evaluator ?? ALL_MODELS }),
  };
}
export type Links = ReturnType<typeof linksOf>;

type Choices = Overview["choices"];

/** A value from the address stays on show even if the store has nothing under it. */
export const optionsWith = (values: readonly string[], chosen?: string) =>
  distinct(values.concat(chosen ?? [])).map((one) => [one]);

export const periodFields = (from: string | undefined, to: string | undefined): Html =>
  html`<label>From<input type="date" name="from" value="${from}"></label>
    <label>To<input type="date" name="to" value="${to}"></label>`;

/** Any attribute can be typed, since one with many values is not among those on offer. */
export function attributeField({ attributes }: Choices, chosen: string | undefined): Html {
  const offered = attributes.flatMap(({ name, values }) =>
    values.map((value) => html`<option value="${name}=${value}">`),
  );
  return html`<label>Attribute<input name="attribute" value="${chosen}" list="attributes" placeholder="name=value"
    pattern="[^=]+=.*" title="A name and a value, such as team=search" autocomplete="off"></label>
    <datalist id="attributes">${offered}</datalist>`;
}

export const modelChoice = ({ models }: Choices, chosen: string | undefined): Html =>
  choice("Agent's model", "model", [["", "Any"], ...optionsWith(models, chosen)], chosen);

/** The field of the evaluator. `unset` is what naming none is called. */
export function evaluatorChoice({ evaluators }: Choices, chosen: string | undefined, unset: string): Html {
  const named = optionsWith(evaluators, chosen).map(([name = ""]) => [name, name === ALL_MODELS ? "All models" : name]);
  return choice("Judged by", "evaluator", [["", unset], ...named], chosen);
}

/** The form that sets the filters of the overview, or of a ranking `by` some attribute. */
export function filterForm(
  choices: Choices,
  filters: Partial<Record<keyof Filters | "by", string | undefined>>,
  path = "/",
): Html {
  const kept = (["standard", "rank", "by"] as const).map(
    (name) => filters[name] && html`<input type="hidden" name="${name}" value="${filters[name]}">`,
  );
  const { by, rank, ...narrowing } = filters;
  const clear = html`<a href="${withQuery(path, { by, rank })}">Clear</a>`;
  return html`<form class="controls" aria-label="Filters">
    ${periodFields(filters.from, filters.to)}${attributeField(choices, filters.attribute)}
    ${modelChoice(choices, filters.model)}${evaluatorChoice(choices, filters.evaluator, "Models, or else rules")}${kept}
    <button>Apply</button>${Object.values(narrowing).some(Boolean) && clear}</form>`;
}
