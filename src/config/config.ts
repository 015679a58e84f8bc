import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";
import type { PriceList } from "../core/ledger/prices.ts";
import { AlertsConfig } from "./alerts.ts";
import { KafkaConfig, locateTls, StoreConfig } from "./cluster.ts";
import { Timeout } from "./duration.ts";
import { locateCommands } from "./evaluators.ts";
import { ExportConfig, type OtlpSettings, readOtlp } from "./export.ts";
import { readYaml, type YamlFile } from "./files.ts";
import { HttpConfig } from "./http.ts";
import { JudgeConfig } from "./judge.ts";
import { type JudgeChoice, JudgesConfig, judgeFiles, readJudges } from "./judges.ts";
import { configFileOf, DEFAULT_FILE, dataFolderOf, type Locations } from "./locations.ts";
import { OtlpConfig } from "./otlp.ts";
import { PoliciesConfig } from "./policies.ts";
import { adoptRefreshedPrices, readPrices, refreshedPricesFile } from "./prices.ts";
import { Sources } from "./sources.ts";
import { Retention, readSpaces, type SpaceSettings, SpacesConfig } from "./spaces.ts";

const WatchConfig = z.strictObject({
  exclude: z
    .array(z.string().min(1))
    .default([])
    .describe("Globs of files, and of agents' working folders, to leave unread."),
  interval: Timeout.prefault("1s").describe("The pause between two looks at the files."),
});

/** What `assize.yaml` may hold. */
export const ConfigFile = z.strictObject({
  kafka: KafkaConfig.optional().describe("Without it, the embedded bus carries the messages."),
  store: StoreConfig.optional().describe("Without it, the store is SQLite in the data folder."),
  gap_timeout: Timeout.prefault("1h").describe("How long numbered rounds wait behind a missing one."),
  retention: Retention.optional().describe(
    "`serve` erases the text of a conversation that has not grown for this long.",
  ),
  http: HttpConfig.prefault({}).describe("The API and the pages."),
  otlp: OtlpConfig.prefault({}).describe("How spans are received."),
  export: ExportConfig.default({}).describe("Where closed runs go: `otlp`."),
  watch: WatchConfig.prefault({}).describe("How `assize watch` follows files."),
  judge: JudgeConfig.prefault({}).describe("How runs are made."),
  judges: JudgesConfig.default({}).describe("Your own judges, by name."),
  policies: PoliciesConfig.default([]).describe("A list of rules for what is judged with nobody asking."),
  alerts: AlertsConfig.default([]).describe("A list of rules for what you are told of."),
  spaces: SpacesConfig.default({}).describe(
    "By a space's name, its own `retention`, `export`, and the `attributes`, `wait` and `wait_for_id` of `otlp`.",
  ),
});

/** The configuration, with the files that it points to read in. */
export type Config = Omit<z.infer<typeof ConfigFile>, "export" | "judges" | "spaces"> & {
  export: { otlp: OtlpSettings | undefined };
  /** Read through `settingsOf`. */
  spaces: ReadonlyMap<string, SpaceSettings>;
  /** Absent if there is none. */
  file: string | undefined;
  sources: Sources;
  dataFolder: string;
  prices: PriceList | undefined;
  /** By name, the built-in `conversation` among them. */
  judges: ReadonlyMap<string, JudgeChoice>;
  /** Blames a key, for mistakes that only show once the evaluators and judges are known. */
  fault: YamlFile<unknown>["fault"];
};

/** Reads the configuration. Paths in it are relative to its own folder. */
export function loadConfig(locations: Locations, env: NodeJS.ProcessEnv, sources = new Sources()): Config {
  return sources.during(() => readConfig(locations, env, sources));
}

/** Where the store is, by a file that has a mistake in some other block. Throws if even that cannot be read. */
export function locateStore({ config, data }: Locations, env: NodeJS.ProcessEnv): Pick<Config, "store" | "dataFolder"> {
  const { value } = readYaml(config ?? DEFAULT_FILE, z.object({ store: ConfigFile.shape.store }), env);
  return { store: value.store, dataFolder: dataFolderOf(data, env) };
}

function readConfig({ config, data }: Locations, env: NodeJS.ProcessEnv, sources: Sources): Config {
  const dataFolder = dataFolderOf(data, env);
  sources.watch(config ?? DEFAULT_FILE);
  sources.watch(refreshedPricesFile(dataFolder));
  const file = configFileOf(config);
  const { value, fault } = file ? readYaml(file, ConfigFile, env) : { value: ConfigFile.parse({}), fault: unwritten };
  adoptRefreshedPrices(dataFolder);
  const locate = (path: string): string => (isAbsolute(path) ? path : join(dirname(file ?? ""), path));
  const exported = { otlp: value.export.otlp && readOtlp(value.export.otlp, locate) };
  return {
    ...value,
    judge: { ...value.judge, evaluators: locateCommands(value.judge.evaluators, locate) },
    kafka: value.kafka && { ...value.kafka, tls: locateTls(value.kafka.tls, locate) },
    otlp: { ...value.otlp, grpc_tls: locateTls(value.otlp.grpc_tls, locate) },
    file,
    sources,
    dataFolder,
    export: exported,
    spaces: readSpaces(value.spaces, { ...value, export: exported }, locate),
    prices: value.judge.pricing ? readPrices(locate(value.judge.pricing)) : undefined,
    judges: readJudges(value.judges, judgeFiles(locate), value.judge.guidance),
    fault,
  };
}

function unwritten(): never {
  throw new Error("the default configuration has no mistakes");
}
