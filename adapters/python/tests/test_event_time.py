"""Tests the protocol feature `event-time`, and the forms in which a component may give a time."""

from datetime import date, datetime, timedelta, timezone

import pytest

from fake_host import STATE
from polybolt import Bolt
from polybolt.testing import BoltHarness

FEATURE = {"features": ["state", "event-time"]}
WINDOWS = """
    class It(WindowBolt):
        window = {}
        {}
        def key(self, tup): return "a"
        def event_time(self, tup): return tup["x"]
        def start(self): return []
        def fold(self, acc, tup):
            assert tup["x"] != 1700000001
            return [*acc, tup["x"]]
        def merge(self, earlier, later): return earlier + later
        def result(self, window, acc): self.emit([[window.start, window.end, acc]])
"""


def window_bolt(window, setting=""):
    return WINDOWS.format(window, setting)


def feed(host, *times, max_time):
    first, host.next_id = host.next_id, host.next_id + len(times)
    origin = {"comp": "up", "stream": "default", "task": 1}
    return host.ask("tuples", id=first, count=len(times), values=times, max_time=max_time, **origin)


def rejection(reason, ids, times):
    return {"command": "fail", "ids": ids, "reason": reason, "times": times}


class Echo(Bolt):
    """Emits the time that it is given, as the adapter has read it for `event_time` and for `at`."""

    def __init__(self, time):
        super().__init__()
        self.time = time

    def event_time(self, tup):
        return self.time

    def process(self, tup):
        self.set_timer("event", after=0)
        self.set_timer("at", at=self.time)

    def on_timer(self, key, time):
        self.emit([time])


def echo(time):
    harness = BoltHarness(Echo(time), ["x"], ["time"], timezone="Europe/Berlin", max_future=None)
    harness.feed([0])
    return harness


@pytest.mark.parametrize(
    ("time", "seconds"),
    [
        ("2023-11-14T22:13:20Z", 1700000000),
        (" 2023-11-14t22:13:20,25z ", 1700000000.25),
        ("2023-11-14 23:13:20", 1700000000),
        ("2023-11-14T22:13:19.99999950001Z", 1700000000),
        ("2023-11-14T22:13:20.0000014Z", 1700000000.000001),
        ("2023-11-15T03:43+05:30", 1699999980),
        ("2023-11-14T18:43:20-0330", 1700000000),
        ("2023-11-14T17:13:20-05", 1700000000),
        ("1969-12-31T23:59:59.5Z", -0.5),
        ("2023-11-14", 1699916400),
        ("2023-10-29T02:30", 1698539400),
        ("2023-03-26T02:30", 1679794200),
        ("1700000000", 1700000000),
        ("-1.5", -1.5),
        (date(2023, 11, 14), 1699916400),
        (datetime(2023, 11, 14, 23, 13, 20), 1700000000),
        (datetime(2023, 11, 14, 20, 13, 20, tzinfo=timezone(timedelta(hours=-2))), 1700000000),
    ],
)
def test_forms_of_a_time(time, seconds):
    assert repr(echo(time).values()) == repr([[seconds], [seconds]])


@pytest.mark.parametrize(
    "time",
    ["", "14/11/2023", "2023-02-30", "2023-11-14T24:00", "2023-11-14T10:00+25", "1e9", "nan", None, True, float("inf")],
)
def test_an_invalid_time_fails_its_tuple(time):
    error = echo(time).failed[1]
    assert f"event_time is {time!r}" in error
    assert "ISO 8601" in error


def test_calendar_code_is_loaded_only_when_it_is_needed(start):
    script = """
        class It(Bolt):
            def event_time(self, tup): return tup["x"]
            def process(self, tup): self.emit([[name in sys.modules for name in ("polybolt._calendar", "zoneinfo")]])
    """
    host = start(script, offer={**STATE, "timezone": "Asia/Tokyo"})
    output = host.feed(1.5, "1970-01-01T00:00Z", "1970-01-02")
    assert output.values == [[False, False], [True, False], [True, True]]
    assert output.last["event_time"] == 15 * 3600


@pytest.mark.parametrize(
    ("window", "setting", "traits"),
    [
        ("Tumbling(10)", "lateness = 5", {"windows": True, "late_stream": False, "lateness": 5}),
        ("Session(10)", "late_stream = 'pair'", {"windows": True, "late_stream": True, "lateness": 0}),
        ("Tumbling(count=3)", "", {"windows": False, "late_stream": False, "lateness": 0}),
    ],
)
def test_prepare_describes_a_bolt_on_event_time(start, window, setting, traits):
    host = start(window_bolt(window, setting), offer=FEATURE)
    assert host.reply["polybolt"]["features"] == ["state", "event-time"]
    assert host.prepared.last["on_event_time"] == traits


def test_without_the_feature_a_late_tuple_fails(start):
    host = start(window_bolt("Tumbling(10)"), offer=STATE)
    assert (host.reply["polybolt"]["features"], host.prepared.last) == (["state"], {"command": "sync"})
    assert host.ask("watermark", time=10).last == {"command": "sync"}
    assert "its time is 9 and the watermark is 10" in host.feed(9).errors[0]


@pytest.mark.parametrize("wire", ["json", "msgpack"])
def test_rejections_are_sent_together_and_do_not_count(start, wire):
    host = start(window_bolt("Tumbling(10)"), wire, offer=FEATURE)
    host.ask("watermark", time=10)
    output = feed(host, 1, 2.5, 15, 101, 3, str(10**21), 100, max_time=100)
    assert output.of("fail") == [
        rejection("late", [1, 2, 5, 1], [1, 2.5, 3]),
        rejection("future", [4, 1, 6, 1], [101, 1e21]),
    ]
    assert (output.acked, output.last["event_time"], output.of("log")) == ([3, 7], 100, [])
    assert feed(host, 101, max_time=100).last == {"command": "sync"}
    assert host.ask("finish").values == [[10, 20, [15]], [100, 110, [100]]]


@pytest.mark.parametrize("hook", ["process(self, tup): self.take(tup)", "process_many(self, tups): self.take(*tups)"])
@pytest.mark.parametrize("auto_ack", [True, False])
def test_a_future_tuple_reaches_no_hook_of_a_plain_bolt(start, hook, auto_ack):
    script = f"""
        class It(Bolt):
            auto_ack = {auto_ack}
            def event_time(self, tup): return tup["x"]
            def {hook}
            def take(self, *tups):
                for tup in tups:
                    self.emit([1 // tup["x"]])
                    self.ack(tup)
    """
    host = start(script, offer=FEATURE)
    output = feed(host, 1, 500, 2, max_time=100)
    assert (output.values, output.acked, output.last["event_time"]) == ([1, 0], [1, 3], 2)
    assert {each for anchors in output.anchors for each in anchors} == {1, 3}
    assert output.of("fail") == [rejection("future", [2, 1], [500])]
    output = feed(host, 500, max_time=100)
    assert (output.values, output.acked, output.failed, output.last) == ([], [], [4], {"command": "sync"})
    output = feed(host, 500, 0, max_time=100)
    assert [(each["ids"], each.get("reason")) for each in output.of("fail")] == [([6, 1], None), ([5, 1], "future")]


def test_the_sync_counts_the_tuples_of_the_late_stream(start):
    host = start(window_bolt("Tumbling(10)", "late_stream = 'default'"), offer=FEATURE)
    host.ask("watermark", time=10)
    output = host.feed(1, 11, 2)
    assert (output.values, output.acked, output.last["late"]) == ([1, 2], [1, 2, 3], 2)
    assert "late" not in host.feed(12).last


@pytest.mark.parametrize(
    ("window", "expected"), [("Tumbling(10)", [20, 30]), ("Sliding(10, 4)", [16, 24]), ("Tumbling(count=2)", [25, 30])]
)
def test_output_watermark(start, window, expected):
    host = start(window_bolt(window), offer=FEATURE)
    answers = [host.ask("watermark", time=time).last["output_watermark"] for time in (25, 30, 1)]
    assert answers == [*expected, expected[-1]]


def test_output_watermark_waits_for_open_sessions_through_rollback_and_resume(start):
    host = start(window_bolt("Session(10)"), offer=FEATURE)

    def output_watermark(time):
        return host.ask("watermark", time=time).last["output_watermark"]

    host.feed(5, 3, 12, 40, 45)
    entries = host.ask("checkpoint").entries
    assert [output_watermark(time) for time in (1, 21, 22, 50, 55)] == [1, 3, 22, 40, 55]
    host.ask("restore", entries=[])
    assert output_watermark(21) == 3
    host = start(window_bolt("Session(10)"), offer=FEATURE, entries=entries)
    assert output_watermark(21) == 3


def test_a_reset_lowers_the_watermark_and_is_saved(start):
    host = start(window_bolt("Session(10)"), offer=FEATURE)
    host.feed(0, 100, 200, 300)
    assert host.ask("watermark", time=50).values == [[0, 10, [0]]]
    assert host.ask("watermark", time=2, reset=True).last["output_watermark"] == 2
    host = start(window_bolt("Session(10)"), offer=FEATURE, entries=host.ask("checkpoint").entries)
    output = host.feed(1, 5)
    assert (output.failed, output.acked) == ([1], [2])
    assert host.ask("watermark", time=110).values == [[5, 15, [5]], [100, 110, [100]]]


@pytest.mark.parametrize(
    ("window", "words"),
    [
        ("Tumbling(20)", "window from 1700000000 to 1700000020 (2023-11-14T22:13:20Z)"),
        ("Sliding(20, 10)", "windows from 1699999990 to 1700000020 (2023-11-14T22:13:10Z)"),
        ("Session(5)", "session at 1700000001 (2023-11-14T22:13:21Z)"),
    ],
)
def test_an_error_in_fold_names_the_windows_that_will_lack_the_tuple(start, window, words):
    [error] = start(window_bolt(window), offer=FEATURE).feed(1700000001).errors
    assert error.endswith(f'AssertionError\nThe {words} of key "a" will lack this tuple if it becomes a dead letter.')


def test_the_harness_shows_a_future_tuple_beside_a_failed_one():
    class It(Bolt):
        def event_time(self, tup):
            return tup["time"]

        def process_many(self, batch):
            self.emit_columns([6 // time for time in batch.column("time")])

    harness = BoltHarness(It(), ["time"], ["out"])
    harness.feed([1], [1700000000000], [0], [2])
    assert (harness.rejected, sorted(harness.failed)) == ({2: "future"}, [2, 3])
    assert (harness.acked, harness.values()) == ([1, 4], [[6], [3]])


def test_a_wall_clock_timer_takes_a_datetime_with_no_zone_in_the_zone_of_the_machine():
    at = datetime(2001, 2, 3, 4, 5, 6)

    class Remind(Bolt):
        def process(self, tup):
            self.set_timer("key", at=at)

        def on_timer(self, key, time):
            self.emit([time])

    harness = BoltHarness(Remind(), inputs=["x"], outputs=["time"], timezone="Pacific/Kiritimati")
    harness.feed([1])
    harness.finish()
    assert harness.values() == [[at.timestamp()]]
