import { distinct } from "./collections.ts";
import { DEFAULT_SPACE } from "./spaces.ts";

/** What a route can need. `write` starts runs and marks verdicts, and `audit` reads who did what. */
export type Right = "send" | "read" | "write" | "audit";

const RIGHTS = {
  ingest: ["send"],
  read: ["read"],
  write: ["send", "read", "write"],
  admin: ["send", "read", "write", "audit"],
} as const satisfies Record<string, readonly Right[]>;

/** What somebody may do in a space. */
export type AccessRole = keyof typeof RIGHTS;

export const ACCESS_ROLES = Object.keys(RIGHTS) as AccessRole[];

/** In a grant, every space that there is or will be. */
export const ALL_SPACES = "*";

export interface Grant {
  space: string;
  role: AccessRole;
}

/** Who is asking, however they proved it, and what they may do. */
export interface Principal {
  /** As the audit record gives it. */
  name: string;
  grants: readonly Grant[];
  /** The id of the stored token that it rests on. Revoking that ends its sign-ins too. */
  token?: string | undefined;
}

/** Somebody who may do everything in every space. */
export function administrator(name: string): Principal {
  return { name, grants: [{ space: ALL_SPACES, role: "admin" }] };
}

/** Whether somebody may see what concerns all spaces together, such as the metrics. */
export function isAdministrator({ grants }: Principal): boolean {
  return grants.some(({ space, role }) => space === ALL_SPACES && role === "admin");
}

/** Somebody's roles in a space. With none, the space does not exist for them. */
export function rolesIn({ grants }: Principal, space: string): AccessRole[] {
  return distinct(grants.flatMap((grant) => (grant.space === space || grant.space === ALL_SPACES ? grant.role : [])));
}

/** Whether any of somebody's roles in a space has a right. */
export function may(principal: Principal, space: string, right: Right): boolean {
  return rolesIn(principal, space).some((role) => RIGHTS[role].some((own) => own === right));
}

/** The space of a request that names none: the default one if they have a role there, else their first. */
export function homeOf(principal: Principal): string {
  return rolesIn(principal, DEFAULT_SPACE).length > 0 ? DEFAULT_SPACE : (principal.grants[0]?.space ?? DEFAULT_SPACE);
}
