import sys
from datetime import datetime, timedelta, timezone

import pytest

from fake_host import STATE
from polybolt import Bolt, Session, Sliding, Tumbling, WindowBolt
from polybolt.testing import BoltHarness, HookError


class Reminder(Bolt):
    def process(self, tup):
        if tup["after"] is None:
            self.cancel_timer(tup["key"])
        else:
            self.set_timer(tup["key"], after=timedelta(seconds=abs(tup["after"])))
            assert tup["after"] >= 0

    def on_timer(self, key, time):
        self.emit([key, time])
        assert key != "bad"


def test_timers_fire_in_order_and_can_be_moved_cancelled_and_rolled_back():
    harness = BoltHarness(Reminder(), ["key", "after"], ["key", "time"], now=100)
    harness.feed(["a", 1], ["b", 2], ["c", 3], ["a", 4], ["c", None], ["b", -9], ["z", 60])
    harness.advance(10)
    assert [(emit.values, emit.anchors) for emit in harness.emits] == [(["b", 102], None), (["a", 104], None)]
    harness.finish()
    assert [emit.values for emit in harness.emits[2:]] == [["z", 160]]


def test_a_timer_whose_hook_raises_is_still_due():
    harness = BoltHarness(Reminder(), ["key", "after"], ["key", "time"])
    harness.feed(["bad", 1])
    for _ in range(2):
        with pytest.raises(HookError):
            harness.advance(1)
    assert harness.emits == []


def test_event_time_timers_fire_at_the_watermark_and_the_end():
    class It(Reminder):
        lateness = 5

        def event_time(self, tup):
            return datetime.fromtimestamp(tup["time"], timezone.utc)

    harness = BoltHarness(It(), ["key", "after", "time"], ["key", "time"])
    harness.feed(["a", 1, 10], ["b", 1, 15])
    assert harness.values() == []
    harness.feed(["c", 1, 16])
    assert harness.values() == [["a", 11]]
    harness.finish()
    assert harness.values() == [["a", 11], ["b", 16], ["c", 17]]


def test_a_timer_survives_a_restart(start):
    script = """
        class It(Bolt):
            def process(self, tup):
                self.set_timer(("k", 1), at=5)
            def on_timer(self, key, time):
                self.emit([repr(key)])
    """
    first = start(script, offer=STATE)
    assert first.prepared.of("state") == []
    assert first.feed("x").last["timer_in"] == 0
    second = start(script, offer=STATE, entries=first.ask("checkpoint").entries)
    assert second.prepared.last["timer_in"] == 0
    fired = second.ask("timers")
    assert (fired.values, fired.last) == (["('k', 1)"], {"command": "sync"})


class Collect(WindowBolt):
    def start(self):
        return []

    def fold(self, acc, tup):
        return [*acc, tup["time"]]

    def merge(self, earlier, later):
        return earlier + later

    def result(self, window, acc):
        self.emit([window.start, window.end, window.final, acc])


def windowed(window, *, event_time=True, **options):
    bolt = Collect()
    vars(bolt).update(options, window=window)
    if event_time:
        bolt.event_time = lambda tup: tup["time"]
    return BoltHarness(bolt, ["time"], {"default": ["start", "end", "final", "acc"], "late": ["time"]}, now=0)


@pytest.mark.parametrize(
    ("window", "times", "expected"),
    [
        (Tumbling(0.1), [0.3, 0.29, -0.05], [(-0.1, 0, [-0.05]), (0.2, 0.3, [0.29]), (0.3, 0.4, [0.3])]),
        (Sliding(10, 5), [7, 10], [(0, 10, [7]), (5, 15, [7, 10]), (10, 20, [10])]),
        (Session(5), [8, 0, 4, 13], [(0, 13, [0, 8, 4]), (13, 18, [13])]),
        (Sliding(count=3, every=2), [9, 8, 7, 6], [(0, 3, [9, 8, 7]), (2, 5, [7, 6])]),
    ],
)
def test_window_shapes(window, times, expected):
    harness = windowed(window)
    harness.feed(*([time] for time in times))
    harness.finish()
    assert harness.values() == [[start, end, True, acc] for start, end, acc in expected]


def test_a_late_tuple_is_rejected_or_takes_the_late_stream():
    strict, lenient = windowed(Tumbling(10)), windowed(Tumbling(10), late_stream="late")
    for harness in (strict, lenient):
        harness.feed([1], [10])
        harness.feed([9])
        assert harness.values() == [[0, 10, True, [1]]]
    assert (strict.rejected, strict.acked) == ({3: "late"}, [1, 2])
    assert "its event time is 9" in strict.failed[3]
    assert (lenient.values("late"), lenient.failed) == ([[9]], {})


def test_early_results_come_only_after_a_change():
    harness = windowed(Session(10), event_time=False, early=2)
    harness.feed(["a"])
    harness.advance(1)
    harness.feed(["b"])
    harness.advance(20)
    assert harness.values() == [[0, 11, False, ["a", "b"]], [0, 11, True, ["a", "b"]]]


def test_the_work_for_a_session_does_not_grow_with_the_number_of_open_sessions():
    def lines_run(sessions):
        harness = windowed(Session(5), lateness=10**6)
        lines = []

        def trace(frame, _event, _argument):
            lines.append(frame.f_lineno)
            return trace

        sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename.endswith("_open_windows.py") else None)
        try:
            harness.feed(*([10 * number] for number in range(sessions)))
            harness.finish()
        finally:
            sys.settrace(None)
        assert len(harness.values()) == sessions
        return len(lines)

    assert 0 < lines_run(200) < 11 * lines_run(20)


def test_an_async_result_is_refused_because_it_would_never_run():
    async def result(window, acc):
        pass

    with pytest.raises(HookError, match="result uses async or yield"):
        windowed(Tumbling(10), result=result)


def test_windows_are_refused_on_classic(start):
    host = start("class It(WindowBolt):\n    window = Tumbling(1)", "classic")
    assert "uses timers or windows" in host.read()["msg"]
