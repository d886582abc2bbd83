import { readFileSync } from "node:fs";
import { packagePath } from "../../src/base/package-root.ts";
import { lines, print, range } from "../support/components.ts";
import { dedent } from "../support/project.ts";

type Language = "py" | "rb" | "php" | "js";

/** The same statements in each language. In `process`, `n` is the tuple's number; `NAME` becomes the component's. */
export type Code = Partial<Record<Language, string>>;

export interface Hooks {
  /** Runs before the handshake. */
  load?: Code;
  prepare?: Code;
  /** Runs before the bolt passes its number on. */
  process?: Code;
  members?: Code;
}

export interface Kind {
  name: string;
  language: Language;
  file: string;
  protocol: "batch" | "classic";
  /** Each line of the form `<hook>` stands for that hook's code. */
  bolt: string;
}

const python = (header: string, base: string, n: string, emit: string) => `
  ${header}
  import ctypes, datetime, os, signal, subprocess, sys, threading, time
  <load>
  class Subject(${base}):
      exit_on_exception = False
      <members>
      def initialize(self, conf, context):
          <prepare>
          pass
      def process(self, tup):
          n = int(${n})
          <process>
          ${emit}(["NAME", n])
  Subject().run()
`;

export const PYTHON: Kind = {
  name: "python",
  language: "py",
  file: "python.py",
  protocol: "batch",
  bolt: python("from polybolt import Bolt", "Bolt", "tup.values[0]", "self.emit"),
};

export const RUBY: Kind = {
  name: "ruby",
  language: "rb",
  file: "ruby.rb",
  protocol: "batch",
  bolt: `
    require "polybolt"
    <load>
    class Subject < Polybolt::Bolt
      <members>
      def prepare(conf, context)
        <prepare>
      end
      def process(tup)
        n = Integer(tup.values[0])
        <process>
        emit(["NAME", n])
      end
    end
    Subject.new.run
  `,
};

export const PHP: Kind = {
  name: "php",
  language: "php",
  file: "php.php",
  protocol: "batch",
  bolt: `
    <?php
    require 'polybolt.php';
    <load>
    final class Subject extends Polybolt\\Bolt {
      <members>
      public function prepare(array $conf, array $context): void {
        <prepare>
      }
      public function process(Polybolt\\Tuple $tup): void {
        $n = (int) $tup[0];
        <process>
        $this->emit(['NAME', $n]);
      }
    }
    (new Subject())->run();
  `,
};

export const TYPESCRIPT: Kind = {
  name: "typescript",
  language: "js",
  file: "typescript.ts",
  protocol: "batch",
  bolt: `
    import { Bolt } from "polybolt/adapter";
    import * as fs from "node:fs";
    import * as childProcess from "node:child_process";
    <load>
    class Subject extends Bolt {
      <members>
      prepare() {
        <prepare>
      }
      process(tup) {
        const n = Number(tup.values[0]);
        <process>
        this.emit(["NAME", n]);
      }
    }
    new Subject().run();
  `,
};

export const PYSTORM: Kind = {
  name: "pystorm",
  language: "py",
  file: "with_pystorm.py",
  protocol: "classic",
  bolt: python("from pystorm import Bolt", "Bolt", "tup.values[0]", "self.emit"),
};

export const STORM_PY: Kind = {
  name: "storm-py",
  language: "py",
  file: "with_storm.py",
  protocol: "classic",
  bolt: python("import storm", "storm.BasicBolt", "tup.values[0]", "storm.emit"),
};

export const STORM_RB: Kind = {
  name: "storm-rb",
  language: "rb",
  file: "with_storm.rb",
  protocol: "classic",
  bolt: `
    require "./storm"
    <load>
    class Subject < Storm::Bolt
      <members>
      def prepare(conf, context)
        <prepare>
      end
      def process(tup)
        n = Integer(tup.values[0])
        <process>
        emit(["NAME", n], anchor: tup)
        ack(tup)
      end
    end
    Subject.new.run
  `,
};

export const STORM_JS: Kind = {
  name: "storm-js",
  language: "js",
  file: "with_storm.js",
  protocol: "classic",
  bolt: `
    const storm = require("./storm");
    const fs = require("node:fs");
    const childProcess = require("node:child_process");
    <load>
    class Subject extends storm.BasicBolt {
      <members>
      initialize(conf, context, done) {
        <prepare>
        done();
      }
      process(tup, done) {
        const n = Number(tup.values[0]);
        <process>
        this.emit({ tuple: ["NAME", n], anchorTupleId: tup.id }, () => {});
        done();
      }
    }
    new Subject().run();
  `,
};

export const BATCH = [PYTHON, RUBY, PHP, TYPESCRIPT];
export const CLASSIC = [PYSTORM, STORM_PY, STORM_RB, STORM_JS];
export const ALL = [...BATCH, ...CLASSIC];

export const STORM_ADAPTERS = Object.fromEntries(
  ["py", "rb", "js"].map((ending) => [`storm.${ending}`, readFileSync(packagePath(`.tools/storm/storm.${ending}`))]),
);

export function boltSource({ name, language, bolt }: Kind, hooks: Hooks = {}): string {
  return dedent(bolt)
    .replace(/^( *)<(\w+)>\n/gm, (_, indent, hook) =>
      `${dedent(hooks[hook]?.[language] ?? "").trimEnd()}\n`.replace(/^(?=.)/gm, indent),
    )
    .replaceAll("NAME", name);
}

export interface Layout {
  /** Each bolt reads the numbers below this from a spout of its own, unless `spouts` has one for all, named `numbers`. */
  count?: number;
  spouts?: object;
  /** More keys for the topology, and for each bolt. */
  top?: object;
  bolt?: object;
}

/** The files of a topology with one bolt of each kind, all of which print `{kind, n}`. */
export function sideBySide(kinds: Kind[], hooks: Hooks, { count = 10, spouts, top, bolt }: Layout = {}) {
  const each = (entry) => Object.fromEntries(kinds.map(entry));
  const inputs = (name) => [{ from: spouts ? "numbers" : `${name}-in` }];
  return {
    ...STORM_ADAPTERS,
    ...each((kind) => [kind.file, boltSource(kind, hooks)]),
    "numbers.txt": lines(range(count)),
    "topology.yaml": {
      name: "faults",
      ...top,
      spouts: spouts ?? each(({ name }) => [`${name}-in`, { use: "file", with: { path: "numbers.txt" } }]),
      bolts: {
        ...each(({ name, file }) => [name, { run: file, inputs: inputs(name), outputs: ["kind", "n"], ...bolt }]),
        print: print(...kinds.map(({ name }) => name)),
      },
    },
  };
}
