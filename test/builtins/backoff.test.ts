import t from "tap";
import { Backoff } from "../../src/builtins/backoff.ts";
import { ServiceError } from "../../src/builtins/service-error.ts";

const refused = new ServiceError("refused", false);
const [WARNING, BACK] = ["X is unavailable: refused; trying until it is back", "X is back"];

function backoffWith(policy, hasGivenUp = () => false) {
  const logs = [];
  const context = { label: "task", log: (_level, _label, message) => logs.push(message) };
  return { logs, backoff: new Backoff("X", { waitMs: [1, 4], silentFailures: 0, ...policy }, context, hasGivenUp) };
}

t.test("waits double up to their limit, obey the service, and start again only after a success", async (t) => {
  const { backoff, logs } = backoffWith({});
  const waits = [refused, refused, refused, refused, new ServiceError("busy", false, 9)].map((it) =>
    backoff.failed(it),
  );
  t.strictSame(waits, [1, 2, 4, 4, 9]);
  backoff.reconnected();
  t.equal(backoff.failed(refused), 4);
  backoff.succeeded();
  t.equal(backoff.failed(refused), 1);
  t.strictSame(logs, [WARNING, BACK, WARNING, BACK, WARNING]);
});

t.test("an outage of several jobs is logged once, and ends when all of them work", async (t) => {
  const { backoff, logs } = backoffWith({ silentFailures: 1 });
  for (const job of ["a", "b"]) backoff.failed(refused, job);
  t.strictSame(logs, []);
  for (const job of ["a", "b"]) backoff.failed(refused, job);
  backoff.succeeded("a");
  t.strictSame([logs, backoff.outage], [[WARNING], "refused"]);
  backoff.succeeded("b");
  t.strictSame([logs, backoff.outage], [[WARNING, BACK], undefined]);
});

t.test("retrying ends with a success, a lasting error, or the connector giving up", async (t) => {
  let tries = 0;
  const failTwice = async () => {
    if (++tries % 3 !== 0) throw refused;
  };
  t.strictSame([await backoffWith({}).backoff.retry(failTwice), tries], [true, 3]);
  t.strictSame([await backoffWith({}, () => tries === 4).backoff.retry(failTwice), tries], [false, 4]);
  const lasting = new ServiceError("wrong password", true);
  await t.rejects(
    backoffWith({}).backoff.retry(() => Promise.reject(lasting)),
    lasting,
  );
});
