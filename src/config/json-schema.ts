import { z } from "zod";
import { ConfigFile } from "./config.ts";

/** `assize.yaml` as a JSON Schema, for editors and for the manual. It must refuse nothing that Assize takes. */
export const CONFIG_SCHEMA = z.toJSONSchema(ConfigFile, {
  io: "input",
  unrepresentable: "any",
  override({ zodSchema, jsonSchema }) {
    // Any text may be `${NAME}`.
    delete jsonSchema.pattern;
    delete jsonSchema.format;
    // A value that is tidied before it is checked has more forms than its schema shows, such as one item for a list of
    // them. There an editor should only offer the keys.
    const { def } = zodSchema._zod;
    const isTidied = def.type === "pipe" ? def.in._zod.def.type === "transform" : "coerce" in def && def.coerce;
    if (!isTidied) return;
    const tidied = { ...jsonSchema };
    for (const key of Object.keys(tidied)) delete jsonSchema[key];
    Object.assign(jsonSchema, { description: tidied.description, anyOf: [tidied, {}] });
  },
});
