import type { SpaceSettings } from "../config/spaces.ts";
import { inSpace } from "../consumers/services.ts";
import { ALL_SPACES, may } from "../core/access.ts";
import { distinct } from "../core/collections.ts";
import type { ReadSettings } from "../producers/reader.ts";
import type { Assize } from "./open.ts";

/** Assize as one space has it. Nothing that is done with it reaches another. */
export function enterSpace(assize: Assize, space: string, principal = assize.principal): Assize {
  return { ...inSpace(assize, space), principal };
}

/** The spaces whose conversations the principal may read. */
export async function readableSpaces({ store, principal }: Assize): Promise<string[]> {
  const { grants } = principal;
  const named = grants.map(({ space }) => space).filter((space) => space !== ALL_SPACES);
  const stored = named.length < grants.length ? await store.spaces.list() : [];
  return distinct([...stored, ...named]).filter((space) => may(principal, space, "read"));
}

/** What is configured for a space, or else for all. */
export function settingsOf({ config, store }: Pick<Assize, "config"> & { store: { space: string } }): SpaceSettings {
  return config.spaces.get(store.space) ?? config;
}

/** How files are read into a space. */
export const readSettingsOf = (assize: Assize): ReadSettings => ({
  otlpAttributes: settingsOf(assize).otlp.attributes,
});

export function spaceEntered({ store }: Assize): string {
  return store.space;
}
