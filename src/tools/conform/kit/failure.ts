/** The error that makes a case fail. If it names no `rule`, it counts against the rule that the case cites. */
export class Failure extends Error {
  readonly expected: string;
  readonly actual: string;
  readonly rule: string | undefined;

  constructor(expected: string, actual: string, rule?: string) {
    super(`expected ${expected}, but got ${actual}`);
    this.expected = expected;
    this.actual = actual;
    this.rule = rule;
  }
}
