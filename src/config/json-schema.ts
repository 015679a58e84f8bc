import { z } from "zod";
import { ConfigFile } from "./config.ts";

/** `assize.yaml` as a JSON Schema, for editors and for the manual. */
export const CONFIG_SCHEMA = z.toJSONSchema(ConfigFile, {
  io: "input",
  unrepresentable: "any",
  // A value that is tidied before it is checked has more forms than its schema shows, such as one item for a list of
  // them. There an editor should offer the keys and refuse nothing.
  override({ zodSchema, jsonSchema }) {
    const { def } = zodSchema._zod;
    if (def.type !== "pipe" || def.in._zod.def.type !== "transform") return;
    const tidied = { ...jsonSchema };
    for (const key of Object.keys(tidied)) delete jsonSchema[key];
    Object.assign(jsonSchema, { description: tidied.description, anyOf: [tidied, {}] });
  },
});
