import { eventually, serving, stoppedClock } from "./serving.ts";
import { lines, stored } from "./spans.ts";
import { workspace } from "./workspace.ts";

/** A server whose clock stands still. `settle` resolves when all that is due has become stored rounds. */
export async function receiving(config = {}, surroundings = {}) {
  const clock = stoppedClock();
  const home = workspace({ "assize.yaml": config });
  const server = await serving(home, { clock, ...surroundings });
  const { store, bus } = server.assize;
  async function settle() {
    await eventually(() => store.timers.due(["trace", "filed", "asz"], clock.now())).toEqual([]);
    await eventually(async () => (await bus.lag()).rounds ?? 0).toBe(0);
  }
  async function exportJson(signal, request) {
    const response = await server.post(`/v1/${signal}`, request, { "content-type": "application/json" });
    await settle();
    return response;
  }
  const said = async (id) => lines((await stored(server.assize, id)).steps);
  async function judged(id) {
    const token = surroundings.env?.ASSIZE_TOKEN;
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    await server.post(`/v1/conversations/${id}/runs`, {}, headers);
    const run = async () => (await server.get(`/v1/conversations/${id}/runs/1`, headers)).json;
    await eventually(async () => (await run()).status ?? "open").not.toBe("open");
    return run();
  }
  return { ...server, judged, home, clock, settle, exportJson, said };
}
