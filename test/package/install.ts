import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Packs the project and installs it in a scratch project, outside the checkout and without its dev dependencies. */
export default function setup({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "assize-package-"));
  execFileSync("npm", ["pack", "--silent", "--pack-destination", folder], { stdio: "inherit" });
  const [tarball] = readdirSync(folder);
  const manifest = { type: "module", private: true, allowScripts: { "better-sqlite3": true } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  const packages = [`./${tarball}`, "@types/node@20"];
  // Where SQLite's driver has to be compiled, optimising it takes five times as long.
  const env = { ...process.env, CFLAGS: "-O0", CXXFLAGS: "-O0", JOBS: "max" };
  execFileSync("npm", ["install", "--no-audit", "--no-fund", ...packages], { cwd: folder, env, stdio: "inherit" });
  provide("folder", folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
