import t from "tap";
import { allRules } from "../../src/subprocess/inspect/rules.ts";
import { resolveLaunch } from "../../src/subprocess/process/launch.ts";
import { planTestee } from "../../src/tools/conform/kit/plan.ts";
import { runCases } from "../../src/tools/conform/kit/run-cases.ts";
import { breaking, notPassed } from "./helpers.ts";

t.setTimeout(600_000);
// Many of these adapters hang, so their timeouts are waited out side by side.
t.jobs = 4;

/** For each rule, the case that catches an adapter that breaks it, and what the report then says. */
const CAUGHT = {
  N1: ["batch/negotiation/among-unknown-choices", /"codec":null/],
  N2: ["classic/negotiation/no-offer", /nothing was offered/],
  N4: ["batch/negotiation/true-role", /says that it is a bolt/],
  N5: ["batch/negotiation/no-hooks-listed", /"finish","flush"/],
  N6: ["batch/negotiation/reply-before-hooks", /nothing more came/],
  N8: ["batch/negotiation/no-unoffered-features", /state was not offered/],
  C2: ["classic/framing/well-formed", /stray: "debugging/],
  C3: ["classic/framing/a-byte-at-a-time", /exited with status 1/],
  C4: ["classic/framing/end-inside-data", /exited with status 1/],
  C5: ["classic/framing/flushes-unprompted", /acked: none/],
  C6: ["msgpack/handshake/unknown-keys", /exited with status 1/],
  C9: ["classic/handshake/pid-comes-first", /required property 'pid'/],
  C10: ["classic/handshake/pid-file", /there is none/],
  C11: ["batch/handshake/conf-and-context", /"examinee",0/],
  C12: ["classic/emits/message-shapes", /id must be string/],
  C13: ["msgpack/emits/named-streams", /values, where . × \[payload\]/],
  C14: ["batch/emits/direct", /"task":null/],
  C16: ["classic/emits/task-ids-among-tuples", /\[\[3\]\]/],
  C17: ["classic/emits/log-levels", /logs: \[\{"msg":"zero"\}/],
  C18: ["classic/emits/no-unasked-metrics", /"name":"acks"/],
  C19: ["batch/bolt/inputs", /"default",1,/],
  C20: ["classic/bolt/manual-ack-and-fail", /2 acked/],
  C21: ["msgpack/bolt/settles-once", /already settled/],
  C22: ["classic/bolt/several-anchors", /"anchors":\[\d\]/],
  C23: ["classic/bolt/emits-before-acks", /anchors to -9\d+, which is settled/],
  C24: ["classic/requests/heartbeats-among-tuples", /nothing more came/],
  C25: ["classic/requests/heartbeat-is-no-tuple", /id of a heartbeat/],
  C26: ["classic/requests/tick-among-tuples", /2 emits/],
  C28: ["classic/errors/no-ack-after-an-exception", /acked: \[\{"id":1/],
  C30: ["classic/spout/one-sync-a-turn", /no turn is open/],
  C31: ["classic/spout/life-cycle", /^emits: \[\{"values":\["on"\]/],
  C32: ["classic/spout/outcomes", /"ack","7"/],
  C33: ["classic/spout/untracked", /"tracked":true/],
  C35: ["batch/ending/idle", /never rests/],
  C36: ["classic/ending/exits-mid-frame", /still running/],
  B1: ["batch/requests/one-sync-each", /already has its answer/],
  B2: ["batch/requests/unknown-request", /syncs: none/],
  B4: ["batch/framing/well-formed", /not JSON|ends too soon/],
  B5: ["batch/framing/command-first", /first key is/],
  B6: ["msgpack/framing/well-formed", /its length is/],
  B7: ["msgpack/framing/splits-large-output", /larger than 128 MiB/],
  B10: ["batch/bolt/ids-run-on", /"values":\["b"\]/],
  B11: ["batch/bolt/tick-flush-and-finish", /2 emits/],
  B12: ["batch/spout/stops-at-count-or-none", /emits: \[\{"values":\["b"\]/],
  B13: ["batch/ending/close-raises", /status 0/],
  B14: ["batch/emits/message-shapes", /required property 'ids'/],
  B15: ["batch/emits/order-on-a-stream", /emits\[\d\]/],
  B16: ["batch/errors/exception-in-a-bolt-hook", /"error":null/],
  B17: ["batch/requests/stateful", /"stateful":null/],
  B18: ["batch/bolt/runs-cover-the-emit", /0 anchors|cover 0 of/],
  B19: ["batch/bolt/emits-without-an-input", /"anchors":\[\]/],
  B20: ["batch/errors/exception-mid-batch", /"error":null/],
  B21: ["batch/errors/explicit-fail", /failed by hand/],
  B22: ["batch/bolt/slow-batch-sends-early", /emits: none/],
  B23: ["batch/spout/host-replays", /"replay":"host"/],
  B24: ["batch/spout/fresh-ids", /used before/],
  B25: ["batch/spout/done", /"done":null/],
  B27: ["batch/spout/fail-after-done", /emits: none/],
  B28: ["batch/spout/endless-call", /^0 tuples/],
  B29: ["batch/spout/waiting", /notices: none/],
  B30: ["batch/emits/task-ids-for-one-tuple", /holds \d tuples/],
  B31: ["batch/emits/task-ids-among-tuples", /\[\[3\]\]/],
  B32: ["batch/ending/survives-sigterm", /status 143/],
  B33: ["batch/ending/sigterm-ends-a-wait", /syncs: none/],
  B34: ["batch/errors/exception-after-an-ack", /emits: none, and acked: \[/],
  B35: ["batch/whole-batches/one-call-a-request", /"features":\[\]/],
  B36: ["batch/whole-batches/anchored-to-the-batch", /"anchors":\[1\]/],
  B37: ["batch/whole-batches/exception", /"together":1/],
  B38: ["batch/concurrency/up-to-the-limit", /emits\[0\]: \{"values":\["b"\]/],
  B39: ["batch/concurrency/each-call-on-its-own", /"values":\["c"\],"anchors":\[1\]/],
  B40: ["batch/concurrency/other-requests-wait", /emits\[0\]: \{"values":\["tick"\]/],
  B41: ["batch/concurrency/refuses-state", /failed: none/],
  S1: ["state/state/accepted", /"features":\[\]/],
  S3: ["state/state/kinds-of-key", /emits\[0\]: \{"values":\["b"\]/],
  S4: ["state/state/changed-in-place", /"values":\[\["a"\]\]/],
  S5: ["state/state/notice-at-first-use", /order: \["emits"\]/],
  S6: ["state/state/values-under-either-codec", /not pairs/],
  S7: ["state/state/deletions", /^0 entries deleted/],
  S8: ["state/state/only-touched-keys", /^7 entries written/],
  S9: ["state/state/rollback", /emits\[0\]: \{"values":\[1\]/],
  S10: ["state/state/into-a-new-process", /emits\[0\]: \{"values":\[0\]/],
  S11: ["state/state/spout-changes-follow-emits", /no set of changes has followed/],
  S12: ["state/state/spout-changes-alone-or-after-an-exception", /emits\[1\]: \{"values":\[null\]/],
  T1: ["state/timers/one-for-each-key", /"timer","cancelled"/],
  T2: ["state/timers/timer-in", /"timer_in":null/],
  T3: ["state/timers/due-on-the-wall-clock", /emits\[0\]: \{"values":\[\["timer","b"/],
  T4: ["state/timers/event-time-less-lateness", /"event_time":20/],
  T5: ["state/timers/watermark", /^emits: \[\{"values":\[\["timer","a"/],
  T6: ["state/timers/event-time-across-a-restore", /emits: none/],
  T7: ["state/timers/event-time-timers-at-the-end", /emits: none/],
  T8: ["state/timers/event-bolt-says-so", /"hooks":\[\]/],
  T9: ["state/timers/refused-without-the-level", /"error":null/],
  W1: ["state/windows/sliding", /^emits: \[\{"values":\[\["k",0,10/],
  W2: ["state/windows/tenths-of-a-second", /0\.7999/],
  W3: ["state/windows/closes-at-its-end", /emits: none/],
  W4: ["state/windows/sessions-merge", /"later","earlier"/],
  W5: ["state/windows/tumbling-by-count", /"k",0,3/],
  W6: ["state/windows/late-tuple-fails", /failed: none/],
  W7: ["state/windows/early-results", /0,10,true/],
  W8: ["state/windows/end-of-input", /emits: none/],
  E1: ["event-time/times/accepted", /"features":\["state"\]/],
  E2: ["event-time/times/settings", /"on_event_time":null/],
  E3: ["event-time/times/text", /"event_time":1700003600.5/],
  E4: ["event-time/times/timezone", /"event_time":1700003600/],
  E5: ["event-time/times/future", /above the max_time 100/],
  E6: ["event-time/event-windows/late", /"reason":null/],
  E7: ["event-time/event-windows/rejections", /1 times for 3 ids/],
  E9: ["event-time/event-windows/late-count", /"late":null/],
  E10: ["event-time/event-windows/output-watermark", /"output_watermark":1\b/],
  E11: ["event-time/event-windows/reset", /"output_watermark":1000/],
  E13: ["event-time/event-windows/slow-results-are-sent-early", /"together":2/],
  E15: ["event-time/event-windows/slices-in-order-of-time", /"b","a","a2"/],
  E16: ["event-time/event-windows/slices-survive-changes-in-place", /"a","b","b"/],
  E18: ["event-time/event-windows/merge-is-added", /"k",0,10,true,\["c"\]/],
  V1: ["batch/values/whole-floats", /"int","1"/],
  V2: ["classic/values/ascii-locale", /"text","c383/],
  V3: ["batch/values/as-it-was-when-emitted", /after/],
  V4: ["batch/values/outside-the-model", /<function>/],
  V5: ["batch/values/bytes-and-non-finite-floats", /bare NaN or Infinity/],
  V6: ["batch/values/marker-as-a-key", /no well-formed escape/],
  V7: ["batch/values/everything-escaped", /"map"/],
  V8: ["batch/values/plain-marker", /backslash/],
  V10: ["classic/values/beyond-64-bits", /"float"/],
  V11: ["classic/values/bare-words", /exited with status 1/],
};

const launch = (rule) => resolveLaunch({ run: breaking(rule), cwd: process.cwd(), env: {} });
const plan = await planTestee(launch("nothing"));

async function resultsOf(rule, names) {
  const cases = plan.cases.filter(({ name }) => names.includes(name));
  const results = [];
  for await (const result of runCases(plan, cases, { command: launch(rule), serializer: "json", jobs: 1 })) {
    results.push(result);
  }
  return results;
}

t.test("every MUST of a child has a broken adapter", async (t) => {
  const musts = allRules().filter(({ binds, strength }) => binds === "child" && strength === "MUST");
  t.strictSame(Object.keys(CAUGHT).sort(), musts.map(({ name }) => name).sort());
});

t.test("with no fault, the proxy passes those same cases", async (t) => {
  const names = Object.values(CAUGHT).map(([name]) => name);
  const results = await resultsOf("nothing", names);
  t.equal(results.length, names.length);
  t.strictSame(
    notPassed(results).filter(({ status }) => status !== "skipped"),
    [],
  );
});

for (const [rule, [name, actual]] of Object.entries(CAUGHT)) {
  if (plan.cases.some((theCase) => theCase.name === name && plan.whySkip(theCase) === "needs /proc")) continue;
  t.test(`the kit names ${rule}`, async (t) => {
    t.match(await resultsOf(rule, [name]), [
      { status: "failed", finding: { rule: { name: RegExp(`^${rule}$`) }, actual } },
    ]);
  });
}
