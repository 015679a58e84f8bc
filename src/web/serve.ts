import type { Assize } from "../app/open.ts";
import { Reloader } from "../app/reload.ts";
import { queuesFor, ROLES, type Role, startConsumers } from "../app/roles.ts";
import { createApp } from "./app.ts";
import { Metrics } from "./metrics.ts";
import { listen } from "./server.ts";
import { tokenFor } from "./token.ts";

const PROBE_PORT = 7421;

/** What one process is to do, where that differs from everything, as configured. */
export interface ServeOptions {
  roles?: readonly Role[] | undefined;
  /** The evaluators whose calls its worker makes. */
  evaluators?: readonly string[] | undefined;
  host?: string | undefined;
  port?: number | undefined;
  grpcPort?: number | undefined;
}

export interface Serving {
  url: string;
  /** Where it receives OTLP over gRPC, if it does. */
  grpc: string | undefined;
  /** Signs a browser in, if the process has pages and generated its token. It holds the token, so it is never logged. */
  link: string | undefined;
  /** Reads the configuration again, as it does by itself when a file changes. */
  reload(): void;
  stop(): Promise<void>;
}

/** Starts some roles, and the HTTP server that every process has. `env` may hold the token. */
export async function serve(opened: Assize, options: ServeOptions, env: NodeJS.ProcessEnv): Promise<Serving> {
  // A reload changes this object in place, so every part is given the same one.
  const assize = { ...opened };
  const meter = new Metrics(assize);
  assize.meter = meter;
  const { http } = assize.config;
  const { roles = ROLES, host = http.host, grpcPort = assize.config.otlp.grpc_port } = options;
  const web = roles.includes("web");
  const queues = await queuesFor(assize, roles, options.evaluators);
  const token = tokenFor({ ...http, host }, assize.config.dataFolder, env);
  // Processes of other roles share a machine and a configuration with web, so they keep off its port and each other's.
  const port = options.port ?? (web ? http.port : http.probe_port);
  let working = false;
  const app = createApp(assize, { web, token, working: () => working, metrics: meter.route });
  const server = await listen(app, host, port === undefined ? [PROBE_PORT, 0] : [port]);

  const started: { stop(): Promise<unknown> }[] = [];
  let grpc: string | undefined;
  let reloader: Reloader | undefined;
  async function stop(): Promise<void> {
    working = false;
    try {
      // First, or it could have a worker that has stopped take up a new queue.
      await reloader?.stop();
      await Promise.all(started.map((part) => part.stop()));
    } finally {
      await server.stop();
    }
  }
  try {
    const consumers = await startConsumers(assize, options.roles, queues);
    started.push(consumers);
    reloader = new Reloader(assize, { roles, evaluators: options.evaluators, consumers, env });
    if (web && grpcPort !== undefined) {
      const { listenGrpc } = await import("./grpc.ts");
      const listener = await listenGrpc(assize, {
        host,
        port: grpcPort,
        token,
      });
      started.push(listener);
      grpc = listener.address;
    }
  } catch (error) {
    await stop();
    throw error;
  }
  working = true;
  assize.log.info(
    { roles, evaluators: queues, url: server.url, grpc, config: assize.config.sources.digest },
    "serving",
  );
  const link = web && token.generated ? `${server.url}/?token=${encodeURIComponent(token.value)}` : undefined;
  return { url: server.url, grpc, link, reload: () => reloader.reload(), stop };
}
