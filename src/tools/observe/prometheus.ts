import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { AggregatorRegistry, prometheusContentType } from "prom-client";
import type { Log } from "../../base/log.ts";
import { UserError } from "../../base/user-error.ts";
import { respond } from "../../builtins/web/responses.ts";
import type { RunMonitor } from "../../host/monitor/run-monitor.ts";
import type { Summary } from "../../model/summary.ts";
import { metricFamilies } from "./metric-families.ts";

const MOST_CONNECTIONS = 64;

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** A server that shows the current run. It outlives a run, because `--watch` starts one run after another. */
export interface RunServer {
  show(monitor: RunMonitor): void;
  /** Called when the current run has ended. */
  finish?(summary: Summary): Promise<void>;
  close(): void | Promise<void>;
}

/** Serves `/metrics` for Prometheus, and `/healthz`. */
export async function serveMetrics({ host, port }: Address, log: Log): Promise<RunServer> {
  let current: RunMonitor | undefined;
  const server = createServer((request, response) => {
    const answer = (status: number, text: string) => respond(response, status, prometheusContentType, text);
    const path = request.url?.split("?")[0];
    if (path !== "/metrics" && path !== "/healthz") answer(404, "try /metrics or /healthz\n");
    else if (!current || current.status === "ended") answer(503, "not running\n");
    else if (path === "/healthz") answer(200, `${current.status}\n`);
    else {
      exposition(current).then(
        (text) => answer(200, text),
        (error: Error) => answer(503, `${error.message}\n`),
      );
    }
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, host), "listening").catch((error: Error) => {
    throw new UserError(`cannot serve metrics: ${error.message}. Give --metrics another address.`);
  });
  const bound = (server.address() as AddressInfo).port;
  log("info", "polybolt", `metrics are at http://${host.includes(":") ? `[${host}]` : host}:${bound}/metrics`);
  return {
    show(monitor) {
      current = monitor;
      // The `capacity` metric covers only the last second, so figures must be computed between Prometheus's requests
      // too. An empty listener keeps the monitor computing them.
      monitor.watch(() => {});
    },
    close: () => server.close().closeAllConnections(),
  };
}

async function exposition(monitor: RunMonitor): Promise<string> {
  const families = metricFamilies(await monitor.figures(), await monitor.totals());
  return AggregatorRegistry.aggregate([families]).metrics();
}
