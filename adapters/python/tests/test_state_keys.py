from datetime import date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from fake_host import STATE
from polybolt import Bolt, Tumbling, WindowBolt
from polybolt._state_store import USER, StateStore
from polybolt.testing import BoltHarness
from test_state import entries_of, reopened

BERLIN = ZoneInfo("Europe/Berlin")
NOON = datetime(2026, 3, 1, 12, tzinfo=BERLIN)
REPEATED_HOUR = datetime(2026, 10, 25, 2, 30, tzinfo=BERLIN)
TIMES = [
    NOON.date(),
    NOON.date().isoformat(),
    datetime(2026, 3, 1),
    NOON,
    NOON.replace(tzinfo=None),
    REPEATED_HOUR,
    REPEATED_HOUR.astimezone(timezone.utc),
    time(12),
    time(12, tzinfo=timezone.utc),
    timedelta(hours=12),
    ("shop", NOON.date()),
]

# This bolt stores a key without reading it first, because reading a bad key would already raise.
STORING = """
    class It(Bolt):
        def process(self, tup):
            len(self.state)
            self.state[(tup["x"], frozenset()) if tup["x"] == "bad" else tup["x"]] = 1
            self.emit([tup["x"]])
"""


def test_dates_and_times_are_keys_and_keep_their_types():
    original = {key: number for number, key in enumerate(TIMES)}
    store = StateStore()
    store.tables[USER].update(original)
    store.check_keys()
    state = reopened(entries_of(store))
    assert repr(list(state)) == repr(TIMES)
    assert [state[key] for key in TIMES] == list(range(len(TIMES)))


@pytest.mark.parametrize(
    ("first", "equal"),
    [
        (NOON, NOON.astimezone(timezone.utc)),
        (REPEATED_HOUR, REPEATED_HOUR.replace(fold=1)),
        (time(12, tzinfo=timezone.utc), time(13, tzinfo=timezone(timedelta(hours=1)))),
    ],
)
def test_equal_times_are_one_key_after_a_restart(first, equal):
    store = StateStore()
    store.tables[USER][first] = 1
    state = reopened(entries_of(store))
    state[equal] += 1
    assert repr(state) == repr({first: 2})


def test_dates_are_keys_of_timers_and_windows():
    class It(WindowBolt):
        window = Tumbling(10)

        def key(self, tup):
            self.set_timer(("shop", date(2026, 3, tup["day"])), after=1)
            return date(2026, 3, tup["day"])

        def start(self):
            return 0

        def fold(self, count, tup):
            return count + 1

        def on_timer(self, key, time):
            self.emit([repr(key)])

        def result(self, window, count):
            self.emit([repr((window.key, count))])

    harness = BoltHarness(It(), ["day"], ["text"], now=0)
    harness.feed([1], [1])
    harness.advance(10)
    assert harness.values() == [[repr(("shop", date(2026, 3, 1)))], [repr((date(2026, 3, 1), 2))]]


@pytest.mark.parametrize("inputs", [["a", "bad"], ["a", "bad", "b"]], ids=["last", "seen by a later tuple"])
def test_a_bad_key_fails_the_suspects_together_and_then_only_its_own_tuple(start, inputs):
    host = start(STORING, offer=STATE)
    first = host.feed(*inputs)
    assert ([fail["ids"] for fail in first.of("fail")], first.acked) == ([[1, len(inputs)]], [])
    host.ask("restore", entries=[])

    host.next_id = 11
    replay = host.feed("a", "bad", "b")
    assert (replay.values, replay.acked, replay.failed) == (["a", "b"], [11, 13], [12])
    assert "frozenset() cannot be a key" in replay.errors[0]
    assert host.ask("checkpoint").entries == ["usa", "i1", "usb", "i1"]


@pytest.mark.parametrize("deletes", [False, True])
def test_a_bad_key_is_found_in_a_state_that_changes_widely(deletes):
    store = StateStore()
    state = store.tables[USER]
    state.update(dict.fromkeys(range(1000), 0))
    store.save()
    assert type(state).__name__ == "_FlatState"
    state["new"] = 1
    store.check_keys()
    if deletes:
        del state[0]
    state[float("nan")] = 1
    with pytest.raises(TypeError, match="nan cannot be a key"):
        store.check_keys()
    assert entries_of(store) == ["ui0", None] * deletes + ["usnew", "i1"]


@pytest.mark.parametrize("hook", ["process", "process_many"])
def test_the_harness_fails_the_tuple_with_the_bad_key(hook):
    def store(self, given):
        for tup in given if hook == "process_many" else [given]:
            self.emit([tup["x"] == 1])
            self.state[tup["x"]] = 1

    harness = BoltHarness(type("It", (Bolt,), {hook: store})(), ["x"], ["is_one"])
    harness.feed([1], [float("nan")])
    assert (harness.values(), harness.acked, list(harness.failed), harness.state) == ([[True]], [1], [2], {1: 1})


@pytest.mark.parametrize("then", ["pass", "with self.waiting(): pass"])
def test_a_spout_reports_a_bad_key_and_saves_the_rest(start, then):
    script = f"""
        class It(Spout):
            def next_tuple(self):
                self.state["at"] = 1
                self.state[frozenset()] = 1
                {then}
    """
    output = start(script, offer=STATE).ask("next", count=1)
    assert "cannot be a key" in output.last["error"]
    assert output.entries == ["usat", "i1"]
