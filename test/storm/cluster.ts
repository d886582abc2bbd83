import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { zipSync } from "fflate";
import { globSync } from "tinyglobby";
import { stringify } from "yaml";
import { installStormServer, STORM_SERVER } from "../../scripts/setup/peers.ts";
import { reservePorts } from "../../scripts/setup/ports.ts";
import { packagePath } from "../../src/base/package-root.ts";

/** The quick compiler and the simple collector halve what a short-lived JVM costs. */
export const THRIFTY_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";
/** Kills the command's own process group, workers and all, when its standard input closes. */
const TETHER = 'exec 3<&0; (read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@"';
const PATIENCE_SECONDS = 600;

const LOGGING = `<Configuration>
  <Appenders>
    <File name="out" fileName="\${sys:storm.log.dir}/storm.log"><PatternLayout pattern="%d %pid %p %c{1} %m%n"/></File>
  </Appenders>
  <Loggers><Root level="warn"><AppenderRef ref="out"/></Root></Loggers>
</Configuration>`;

/** Nothing is given up for dead on a busy machine, changes are seen soon, and idle threads do not spin. */
const SETTINGS = {
  "storm.local.hostname": "127.0.0.1",
  "storm.zookeeper.servers": ["127.0.0.1"],
  "nimbus.seeds": ["127.0.0.1"],
  "storm.zookeeper.session.timeout": PATIENCE_SECONDS * 1000,
  "storm.zookeeper.connection.timeout": PATIENCE_SECONDS * 1000,
  "supervisor.thrift.socket.timeout.ms": PATIENCE_SECONDS * 1000,
  "nimbus.task.timeout.secs": PATIENCE_SECONDS,
  "nimbus.task.launch.secs": PATIENCE_SECONDS,
  "nimbus.supervisor.timeout.secs": PATIENCE_SECONDS,
  "supervisor.worker.timeout.secs": PATIENCE_SECONDS,
  "supervisor.worker.start.timeout.secs": PATIENCE_SECONDS,
  "nimbus.monitor.freq.secs": 2,
  "supervisor.monitor.frequency.secs": 1,
  "supervisor.worker.shutdown.sleep.secs": 1,
  "task.refresh.poll.secs": 2,
  "storm.metricstore.class": "org.apache.storm.metricstore.NoOpMetricStore",
  "storm.daemon.metrics.reporter.plugins": [],
  "worker.childopts": "-Xmx256m",
  ...Object.fromEntries(
    ["spout", "bolt", "backpressure"].flatMap((kind) => [
      [`topology.${kind}.wait.progressive.level2.count`, 0],
      [`topology.${kind}.wait.progressive.level3.sleep.millis`, 50],
    ]),
  ),
};

/** Real ZooKeeper, Nimbus and one Supervisor on loopback, with whatever other servers a test starts beside them. */
export class StormCluster {
  readonly home = mkdtempSync(join(tmpdir(), "polybolt-storm-"));
  readonly confFile = join(this.home, "conf/storm.yaml");
  ports = { zookeeper: 0, nimbus: 0, supervisor: 0, workers: [] as number[] };
  private readonly servers: ChildProcess[] = [];

  /** Workers inherit `env`. Call `stop` even if this throws. */
  async start(slots: number, env: Record<string, string> = {}): Promise<void> {
    await installStormServer();
    const [zookeeper, nimbus, supervisor, ...workers] = await reservePorts(3 + slots);
    this.ports = { zookeeper, nimbus, supervisor, workers };
    this.layOut();
    const javaEnv = {
      ...env,
      PATH: [packagePath(".tools/venv/bin"), process.env.PATH].join(delimiter),
      JAVA_TOOL_OPTIONS: `${THRIFTY_JAVA} ${await this.loopbackOptions()}`,
    };
    const daemon = (name: string, mainClass: string, ...args: string[]) => {
      const properties = [
        `storm.home=${this.home}`,
        `storm.log.dir=${this.path("logs")}`,
        `log4j.configurationFile=${this.path("log4j2/worker.xml")}`,
      ].map((property) => `-D${property}`);
      const classPath = [this.path("lib-worker/*"), this.path("conf")].join(delimiter);
      this.serve(name, ["java", "-Xmx256m", ...properties, "-cp", classPath, mainClass, ...args], javaEnv);
    };
    daemon("zookeeper", "org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain", this.path("zoo.cfg"));
    await this.until(() => accepts(zookeeper));
    daemon("nimbus", "org.apache.storm.daemon.nimbus.Nimbus");
    daemon("supervisor", "org.apache.storm.daemon.supervisor.Supervisor");
    await this.until(async () => (await accepts(nimbus)) && accepts(supervisor));
  }

  /** Starts a server that ends with the cluster, and with this process. */
  serve(name: string, argv: string[], env: Record<string, string> = {}): void {
    mkdirSync(this.path("logs"), { recursive: true });
    const log = openSync(this.path(`logs/${name}.log`), "a");
    this.servers.push(
      spawn("sh", ["-c", TETHER, name, ...argv], {
        cwd: this.home,
        env: { ...process.env, ...env },
        detached: true,
        stdio: ["pipe", log, log],
      }),
    );
  }

  /** Resolves with the first truthy result of `probe`. It rejects, with the logs, if a server ends or time runs out. */
  async until<Result>(probe: () => Result | Promise<Result>): Promise<NonNullable<Result>> {
    const deadline = Date.now() + PATIENCE_SECONDS * 1000;
    while (Date.now() < deadline && this.servers.every(isRunning)) {
      const result = await probe();
      if (result) return result;
      await setTimeout(200);
    }
    throw new Error(`the cluster never came to ${probe}:\n${this.logs().slice(-20_000)}`);
  }

  logs(): string {
    const files = globSync("logs/**/*.{log,out,err}", { cwd: this.home, absolute: true });
    return files.map((file) => `== ${file}\n${readFileSync(file, "utf8")}`).join("\n");
  }

  async stop(): Promise<void> {
    const exits = this.servers.filter(isRunning).map((server) => once(server, "exit"));
    for (const server of this.servers) server.stdin?.destroy();
    await Promise.all(exits);
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  private path(name: string): string {
    return join(this.home, name);
  }

  private layOut(): void {
    const { zookeeper, nimbus, supervisor, workers } = this.ports;
    for (const folder of ["conf", "log4j2"]) mkdirSync(this.path(folder));
    symlinkSync(STORM_SERVER, this.path("lib-worker"));
    writeFileSync(this.path("log4j2/worker.xml"), LOGGING);
    const zoo = [
      `dataDir=${this.path("zookeeper")}`,
      `clientPort=${zookeeper}`,
      "clientPortAddress=127.0.0.1",
      `maxSessionTimeout=${PATIENCE_SECONDS * 1000}`,
      "admin.enableServer=false",
      "forceSync=no",
      "preAllocSize=1024",
    ];
    writeFileSync(this.path("zoo.cfg"), zoo.join("\n"));
    const conf = {
      ...SETTINGS,
      "storm.local.dir": this.path("local"),
      "storm.zookeeper.port": zookeeper,
      "nimbus.thrift.port": nimbus,
      "supervisor.thrift.port": supervisor,
      "supervisor.slots.ports": workers,
    };
    writeFileSync(this.confFile, stringify(conf));
  }

  private async loopbackOptions(): Promise<string> {
    const source = packagePath("test/storm/fixtures/Loopback.java");
    await execa("javac", ["-d", this.home, source], { env: { JAVA_TOOL_OPTIONS: THRIFTY_JAVA } });
    const agent = zipSync({
      "META-INF/MANIFEST.MF": Buffer.from("Premain-Class: Loopback\n"),
      "Loopback.class": readFileSync(this.path("Loopback.class")),
    });
    writeFileSync(this.path("loopback.jar"), agent);
    const access = "--add-opens=java.base/java.net=ALL-UNNAMED";
    return `-Djava.net.preferIPv4Stack=true ${access} -javaagent:${this.path("loopback.jar")}`;
  }
}

function isRunning({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode === null && signalCode === null;
}

export function accepts(port: number, host = "127.0.0.1"): Promise<boolean> {
  const socket = connect(port, host);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
