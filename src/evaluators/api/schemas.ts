import { memoized } from "../../core/collections.ts";

/** The part of JSON Schema that the schemas of answers and tools use. */
export interface JsonSchema {
  [keyword: string]: unknown;
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
}

/** All that every strict mode takes. Bounds are left out: the prompt shows them, and the answer is checked against them. */
const STRICT_KEYWORDS = ["type", "description", "enum", "const", "properties", "required", "items", "anyOf"];

/** The fields of Gemini's `Schema`, a subset of OpenAPI 3.0, that these schemas can have. */
const GEMINI_KEYWORDS = [
  ...["type", "description", "enum", "nullable", "properties", "required", "items", "anyOf"],
  ...["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"],
];

const ANTHROPIC_LIMITS = { optional: 24, unions: 16 };

/** A schema for OpenAI's strict mode, in which every key is required. Nothing if it cannot be enforced. */
export const openaiSchema = memoized((schema: JsonSchema) => strictSchema(schema, () => false));

/** A schema that Anthropic enforces, with as many keys left optional as it allows. Nothing if it cannot be enforced. */
export const anthropicSchema = memoized((schema: JsonSchema) => {
  let left = ANTHROPIC_LIMITS.optional;
  const forms = [
    strictSchema(schema, () => true),
    // A key that has a default or takes null can be required at no loss, so the allowance goes to the others.
    strictSchema(schema, (field) => !hasBlankValue(field) && left-- > 0),
  ];
  return forms.find((form) => form && isWithinAnthropicLimits(form));
});

/** A tool's parameters as every API takes them. A key that may be left out need not also take null. */
export const toolSchema = memoized((schema: JsonSchema) =>
  rewrite(geminiSchema(schema), ({ nullable: _nullable, ...node }) => node),
);

/** A schema within Gemini's subset, which has no null type, no `const` and no exclusive bounds. */
export const geminiSchema = memoized((schema: JsonSchema) =>
  rewrite(schema, ({ anyOf, const: only, exclusiveMinimum, ...rest }) => {
    const types = [rest.type ?? []].flat().filter((type) => type !== "null");
    const variants = anyOf?.filter((variant) => variant.type ?? variant.anyOf);
    const node = {
      ...rest,
      type: types.length === 1 ? types[0] : undefined,
      anyOf: types.length > 1 ? types.map((type) => ({ type })) : undefined,
      ...(variants?.length === 1 ? variants[0] : variants && { anyOf: variants }),
      ...(typeof only === "string" && { enum: [only] }),
      ...(typeof exclusiveMinimum === "number" && { minimum: exclusiveMinimum + Number(rest.type === "integer") }),
      ...((takesNull(rest) || anyOf?.some(({ nullable }) => nullable)) && { nullable: true }),
    };
    return pick(node, GEMINI_KEYWORDS);
  }),
);

/** Closes every object. A key that may not stay optional takes null, which is read as leaving it out. */
function strictSchema(schema: JsonSchema, staysOptional: (field: JsonSchema) => boolean): JsonSchema | undefined {
  if (nodesOf(schema).some(isOpen)) return undefined;
  const closed = rewrite(schema, (node) => {
    if (!node.properties) return node;
    const fields = Object.entries(node.properties).map(([key, field]) => {
      const isRequired = node.required?.includes(key) ?? false;
      const isOptional = !isRequired && staysOptional(field);
      const needsNull = !isRequired && !isOptional && !hasBlankValue(field);
      return { key, isOptional, field: needsNull ? { anyOf: [...(field.anyOf ?? [field]), { type: "null" }] } : field };
    });
    return {
      ...node,
      properties: Object.fromEntries(fields.map(({ key, field }) => [key, field])),
      required: fields.flatMap(({ key, isOptional }) => (isOptional ? [] : key)),
    };
  });
  return rewrite(closed, (node) => ({
    ...pick(node, STRICT_KEYWORDS),
    ...(node.properties && { additionalProperties: false }),
  }));
}

/** A strict mode would leave empty an object whose keys are not all named, and has no way to say "anything". */
function isOpen(node: JsonSchema): boolean {
  if (node.type === "object") return !node.properties || Boolean(node.additionalProperties);
  return node.type === "array" ? !node.items : !(node.type ?? node.anyOf ?? node.oneOf ?? node.enum);
}

function hasBlankValue(field: JsonSchema): boolean {
  return field.default !== undefined || takesNull(field);
}

function takesNull({ type, anyOf }: JsonSchema): boolean {
  return [type].flat().includes("null") || Boolean(anyOf?.some(takesNull));
}

function isWithinAnthropicLimits(schema: JsonSchema): boolean {
  const fields = nodesOf(schema).flatMap(({ properties = {}, required = [] }) =>
    Object.entries(properties).map(([key, field]) => ({ ...field, isOptional: !required.includes(key) })),
  );
  return (
    fields.filter(({ isOptional }) => isOptional).length <= ANTHROPIC_LIMITS.optional &&
    fields.filter(({ anyOf, type }) => anyOf || Array.isArray(type)).length <= ANTHROPIC_LIMITS.unions
  );
}

function nodesOf(schema: JsonSchema): JsonSchema[] {
  const { properties = {}, items = [], anyOf = [], oneOf = [] } = schema;
  return [schema, ...[Object.values(properties), items, anyOf, oneOf].flat().flatMap(nodesOf)];
}

/** A copy with every node changed, the innermost first. No API takes `oneOf`, so it becomes `anyOf`. */
function rewrite({ oneOf, ...schema }: JsonSchema, change: (node: JsonSchema) => JsonSchema): JsonSchema {
  const { properties, items, anyOf = oneOf } = schema;
  const inner = (node: JsonSchema) => rewrite(node, change);
  return change({
    ...schema,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, inner(field)])),
    }),
    ...(items && { items: inner(items) }),
    ...(anyOf && { anyOf: anyOf.map(inner) }),
  });
}

function pick(node: JsonSchema, keywords: readonly string[]): JsonSchema {
  return Object.fromEntries(
    Object.entries(node).filter(([key, value]) => value !== undefined && keywords.includes(key)),
  );
}
