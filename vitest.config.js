import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Prompts are Markdown files, imported as text. */
const prompts = {
  name: "prompts",
  transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)};` : undefined),
};

/** They need only this machine, but play hundreds of seeds, or start process after process. */
const SLOW = [
  "test/{faults,leaks,simulation}/*.test.ts",
  "test/app/{batches,reload,tracing}.test.ts",
  "test/cli/resume.test.ts",
  "test/consumers/reuse-property.test.ts",
  "test/evaluators/kiro.test.ts",
  "test/manual/{commands,guides}.test.ts",
  "test/producers/limits.test.ts",
];

const project = (name, test) => ({
  plugins: [prompts],
  test: {
    name,
    setupFiles: "test/support/setup.ts",
    // Loading the source anew for each file would take longer than most files' tests.
    isolate: false,
    // A test fails if it checked nothing, as when it loops over an empty list.
    expect: { requireAssertions: true },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    ...test,
  },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // More than there are cores, since many tests wait for a server or a timeout.
    maxWorkers: Math.min(availableParallelism() + 2, 8),
    projects: [
      project("default", {
        include: ["test/**/*.test.ts"],
        exclude: ["test/{agents,browser,cluster,corpus,frameworks,package,scenario}/**", ...SLOW],
      }),
      // The simulation replaces Node's timers, so nothing that another file left running may share its process.
      project("slow", { include: SLOW, isolate: true }),
      project("browser", { include: ["test/browser/*.test.ts"] }),
      project("corpus", { include: ["test/corpus/**/*.test.ts"] }),
      project("agents", { include: ["test/agents/**/*.test.ts"], globalSetup: "test/agents/install.ts" }),
      project("frameworks", {
        include: ["test/frameworks/*.test.ts"],
        globalSetup: ["test/frameworks/install.ts", "test/agents/install.ts"],
      }),
      project("package", { include: ["test/package/*.test.ts"], globalSetup: "test/package/install.ts" }),
      project("release", {
        include: ["test/releases/write.ts"],
        globalSetup: "test/cluster/support/setup.js",
        // It writes fixtures, which other suites check.
        expect: { requireAssertions: false },
      }),
      project("scenario", {
        include: ["test/scenario/*.test.ts"],
        // It imports files without their extensions, which Node alone does not resolve.
        server: { deps: { inline: ["@langwatch/scenario"] } },
      }),
      project("cluster", {
        include: ["test/cluster/**/*.test.ts"],
        globalSetup: "test/cluster/support/setup.js",
        // Some files start ten processes, or a broker of their own.
        maxWorkers: 3,
        sequence: { groupOrder: 1 },
        testTimeout: 300_000,
        hookTimeout: 300_000,
      }),
    ],
  },
});
