import { existsSync } from "node:fs";

export const DEFAULT_FILE = "assize.yaml";

/** Where the configuration and the data are. */
export interface Locations {
  /** By default `assize.yaml`, if it is there. */
  config?: string | undefined;
  /** By default `ASSIZE_DATA`, else `.assize`. */
  data?: string | undefined;
}

/** The file that `--config` names, or else the usual one if it is there. */
export function configFileOf(config: string | undefined): string | undefined {
  return config ?? (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined);
}

/** The folder that `--data` names, or else the usual one. */
export function dataFolderOf(data: string | undefined, env: NodeJS.ProcessEnv): string {
  return data ?? (env.ASSIZE_DATA || ".assize");
}
