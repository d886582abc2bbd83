import t from "tap";
import { packagePath } from "../../src/base/package-root.ts";
import { loadCases } from "../../src/tools/conform/kit/cases.ts";
import { notPassed, PYTHON, report } from "./helpers.ts";

t.setTimeout(600_000);

const TESTEES = {
  python: [PYTHON, packagePath("adapters/python/conformance/testee.py")],
  ruby: [packagePath("adapters/ruby/conformance/testee.rb")],
  php: [packagePath("adapters/php/conformance/testee.php")],
  typescript: [packagePath("adapters/typescript/conformance/testee.ts")],
};

for (const [language, command] of Object.entries(TESTEES)) {
  t.test(`the ${language} adapter passes every case at every level`, async (t) => {
    const { code, results } = await report(command);
    t.equal(results.length, loadCases("testee").length);
    t.strictSame(
      notPassed(results).filter(({ note }) => note !== "needs /proc"),
      [],
    );
    t.equal(code, 0);
  });
}
