import { createInterface } from "node:readline/promises";
import { execa } from "execa";

/**
 * Maps the name of a Debian package to a command that succeeds if its software is present, even if it was installed in
 * another way.
 */
export type Needs = Readonly<Record<string, readonly string[]>>;

const onPath = (program: string) => ["sh", "-c", `command -v ${program}`];

/**
 * Returns the command that runs a gem's tool. Debian installs these tools only under names with a version, such as
 * `rbs3.1`.
 */
export const rubyTool = (gem: string, tool: string) => ["ruby", "-e", `load Gem.bin_path("${gem}", "${tool}")`, "--"];

export const START_NEEDS: Needs = {
  python3: onPath("python3"),
  ruby: onPath("ruby"),
  "php-cli": onPath("php"),
};

export const BENCH_NEEDS: Needs = {
  ...START_NEEDS,
  "python3-venv": ["python3", "-c", "import ensurepip"],
  "ruby-msgpack": ["ruby", "-rmsgpack", "-e", ""],
  "php-msgpack": ["php", "--ri", "msgpack"],
};

export const QUICK_NEEDS: Needs = {
  ...BENCH_NEEDS,
  rubocop: onPath("rubocop"),
  "php-codesniffer": onPath("phpcs"),
  phpunit: onPath("phpunit"),
  perl: ["perl", "-MJSON::PP", "-e", ""],
  "libperl-critic-perl": onPath("perlcritic"),
};

export const TEST_NEEDS: Needs = {
  ...QUICK_NEEDS,
  composer: onPath("composer"),
  chromium: onPath("chromium"),
  graphviz: onPath("dot"),
  git: onPath("git"),
  openssl: onPath("openssl"),
  unzip: onPath("unzip"),
  "redis-server": onPath("redis-server"),
  postgresql: ["sh", "-c", "ls /usr/lib/postgresql/*/bin/initdb"],
};

/**
 * Debian starts these services when it installs them, and at every boot. The set-up turns them off again, because the
 * tests start their own servers.
 */
const SERVICES = ["redis-server", "postgresql"];

export const MAVEN: Needs = { maven: onPath("mvn") };

/**
 * Installs the missing packages with apt-get, after asking the user if there is a terminal. If it cannot install them,
 * it throws an error that shows the command to run.
 */
export async function installSystemPackages(needs: Needs): Promise<void> {
  const missing = await findMissing(needs);
  if (missing.length === 0) return;

  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  const install = ["apt-get", "install", "--yes", "--no-install-recommends", ...missing];
  const command = [...sudo, ...install].join(" ");
  const refusal = new Error(
    `Missing system packages: ${missing.join(", ")}. Install them, then try again. On Debian or Ubuntu:\n  ${command}`,
  );
  if (!(await succeeds(onPath("apt-get")))) throw refusal;
  const allowed = process.stdin.isTTY
    ? await confirm(`Some system packages are missing. Run "${command}"? [y/N] `)
    : sudo.length === 0 || (await succeeds(["sudo", "-n", "true"]));
  if (!allowed) throw refusal;

  console.error(`Running ${command}`);
  const turnOff = SERVICES.filter((name) => missing.includes(name)).flatMap((name) => [
    ["service", name, "stop"],
    ["update-rc.d", name, "disable"],
  ]);
  for (const step of [["apt-get", "update", "-qq"], [...install, "-qq"], ...turnOff]) {
    const [program, ...args] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", ...step];
    const { failed, all } = await execa(program, args, { stdin: "inherit", all: true, reject: false });
    if (failed) console.error(all);
  }
  if ((await findMissing(needs)).length > 0) throw refusal;
}

async function findMissing(needs: Needs): Promise<string[]> {
  const present = await Promise.all(Object.values(needs).map(succeeds));
  return Object.keys(needs).filter((_, index) => !present[index]);
}

async function succeeds([program, ...args]: readonly string[]): Promise<boolean> {
  return !(await execa(program, args, { stdio: "ignore", reject: false })).failed;
}

async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}
