import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import type { Program } from "../../src/model/topology.ts";
import { resolveLaunch } from "../../src/subprocess/process/launch.ts";
import { project } from "../topology/project.ts";

function launch(dir: string, run: Program["run"], more: Partial<Program> = {}) {
  const located = typeof run === "string" ? join(dir, run) : run;
  return resolveLaunch({ run: located, cwd: dir, topologyDir: dir, env: {}, ...more } as Program);
}

function output(...args: Parameters<typeof launch>) {
  const { argv, cwd, env } = launch(...args);
  return execFileSync(argv[0], argv.slice(1), { cwd, env, encoding: "utf8" }).trim();
}

const ADAPTER_USERS = {
  "a.py": "import polybolt; print(polybolt.Bolt.__name__)",
  "a.rb": 'require "polybolt"; puts Polybolt::Bolt.name',
  "a.php": "<?php require 'polybolt.php'; echo (new ReflectionClass('Polybolt\\Bolt'))->getName();",
  "a.ts": 'import { Bolt } from "polybolt/adapter"; const name: string = Bolt.name; console.log(name);',
  "a.mjs": 'import { Bolt } from "polybolt/adapter"; console.log(Bolt.name);',
};

t.test("a script starts by its extension and finds its adapter", async (t) => {
  const dir = project(t, ADAPTER_USERS);
  for (const script of Object.keys(ADAPTER_USERS)) t.match(output(dir, script), /Bolt$/, script);
});

t.test("an argv finds the adapter too, also through a wrapper", async (t) => {
  const dir = project(t, ADAPTER_USERS);
  const argvs = [
    ["node", "a.ts"],
    ["php", "-n", "a.php"],
    ["env", "php", "a.php"],
    ["env", "ruby", "a.rb"],
    ["env", "python3", "a.py"],
  ];
  for (const argv of argvs) t.match(output(dir, argv), /Bolt$/, argv.join(" "));
});

t.test("a #! line beats the extension, needs no execute bit and may end in CRLF", async (t) => {
  const dir = project(t, {
    "plain.py": '#!/usr/bin/env perl\r\nprint "perl";\r\n',
    flags: "\ufeff#!/usr/bin/env -S python3 -O\nprint(__debug__)",
    assigns: "#!/usr/bin/env -S WHO='a b' sh\necho $WHO",
    absolute: "#! /bin/sh\necho $1",
  });
  t.equal(output(dir, "plain.py"), "perl");
  t.equal(output(dir, "flags"), "False");
  t.equal(output(dir, "assigns"), "a b");
  t.equal(output(dir, ["./absolute", "given"]), "given");
});

t.test("PHP's JIT stays as the user has it", async (t) => {
  const dir = project(t, { "a.php": "<?php var_export(opcache_get_status()['jit']['on'] ?? false);" });
  t.equal(output(dir, "a.php"), "false");
});

t.test("arguments never meet a shell", async (t) => {
  const dir = project(t, { "a b;$x.pl": "print @ARGV" });
  t.equal(output(dir, ["perl", "a b;$x.pl", "$(echo no) *"]), "$(echo no) *");
});

t.test("a script is found from the topology's folder when cwd is elsewhere", async (t) => {
  const dir = project(t, { "where.sh": "pwd", "data/keep": "" });
  t.equal(output(dir, ["sh", "where.sh"], { cwd: join(dir, "data") }), join(dir, "data"));
});

t.test("a virtualenv beside the topology or the script is used", async (t) => {
  const script = "import sys, msgpack; print(sys.prefix)";
  const dir = project(t, { "a.py": script, "deep/er/a.py": script, "own/a.py": script });
  for (const link of [".venv", "own/venv"]) symlinkSync(packagePath(".tools/venv"), join(dir, link));
  t.equal(output(dir, ["python3", "a.py"], { cwd: "/" }), join(dir, ".venv"));
  t.equal(output(dir, "deep/er/a.py"), join(dir, ".venv"));
  t.equal(output(dir, "own/a.py"), join(dir, "own/venv"));
});

t.test("a Gemfile beside the topology is used", async (t) => {
  const dir = project(t, {
    Gemfile: 'gem "own", path: "own"',
    "own/own.gemspec": 'Gem::Specification.new("own", "1.0") { |s| s.summary = "x"; s.authors = ["x"] }',
    "own/lib/own.rb": 'OWN = "own gem"',
    "bolts/a.rb": 'require "own"; require "polybolt"; puts OWN',
  });
  t.equal(output(dir, "bolts/a.rb", { cwd: "/" }), "own gem");
});

t.test("Composer's packages beside the topology are used", async (t) => {
  const dir = join(
    project(t, {
      "a $b/composer.json": JSON.stringify({ autoload: { "psr-4": { "Own\\": "lib/" } } }),
      "a $b/lib/Thing.php": "<?php namespace Own; class Thing { const NAME = 'own class'; }",
      "a $b/a.php": "<?php require 'polybolt.php'; echo Own\\Thing::NAME;",
      "a $b/b.php": "<?php require __DIR__ . '/vendor/autoload.php'; echo Own\\Thing::NAME;",
    }),
    "a $b",
  );
  execFileSync("composer", ["dump-autoload", "--quiet", "--no-interaction"], { cwd: dir });
  t.equal(output(dir, "a.php", { cwd: "/" }), "own class");
  t.equal(output(dir, ["php", "b.php"]), "own class");
});

t.test("the user's own search paths are kept", async (t) => {
  const dir = project(t, { "a.php": "<?php echo get_include_path();", "ini/own.ini": "include_path = /own" });
  const adapter = packagePath("adapters/php");
  const usual = execFileSync("php", ["a.php"], { cwd: dir, encoding: "utf8" });
  t.equal(output(dir, "a.php"), `${adapter}:.:${usual}`);
  t.match(output(dir, "a.php", { env: { PHP_INI_SCAN_DIR: join(dir, "ini") } }), `${adapter}:/own:`);
  t.equal(output(dir, ["php", "-d", "include_path=/own", "a.php"]), `${adapter}:/own`);
  t.hasStrict(launch(dir, "a.php", { env: { PYTHONPATH: "/own", RUBYLIB: "/own" } }).env, {
    PYTHONPATH: `/own:${packagePath("adapters/python/src")}`,
    RUBYLIB: `/own:${packagePath("adapters/ruby/lib")}`,
  });
});

t.test("what cannot start is named", async (t) => {
  const dir = project(t, {
    notes: "echo no",
    binary: "\x7fELF\0",
    odd: "#!/usr/bin/env no-such-language",
    "old/a.py": "",
    "old/.venv/pyvenv.cfg": "",
  });
  const refusal = (message: RegExp) => ({ name: "UserError", message });
  t.throws(() => launch(dir, "notes"), refusal(/cannot tell what runs .*notes; give it a #! line/));
  t.throws(() => launch(dir, "binary"), refusal(/is not executable/));
  t.throws(() => launch(dir, "odd"), refusal(/cannot find the program "no-such-language", which .*odd needs/));
  t.throws(() => launch(dir, "old"), refusal(/is a folder/));
  t.throws(() => launch(dir, "old/a.py"), refusal(/the virtualenv .*old\/.venv has no working python3/));
});
