"""Tests sliding time windows whose bolt defines `merge`."""

from random import Random

import pytest

from fake_host import STATE
from polybolt import Sliding, WindowBolt
from polybolt.testing import BoltHarness, HookError


class Plain(WindowBolt):
    early = 2
    folds = 0

    def key(self, tup):
        return tup["key"]

    def start(self):
        return {"ids": []}

    def fold(self, acc, tup):
        self.folds += 1
        acc["ids"].append(tup.id)
        assert tup["good"]
        return acc

    def result(self, window, acc):
        self.emit([repr(window), sorted(acc["ids"])])


class Sliced(Plain):
    def merge(self, earlier, later):
        earlier["ids"] += later["ids"]
        later["ids"].clear()
        return earlier

    def result(self, window, acc):
        super().result(window, acc)
        acc["ids"].clear()


def harness_for(bolt, window, *, event_time=True):
    vars(bolt).update(window=window, lateness=8)
    if event_time:
        bolt.event_time = lambda tup: tup["time"]
    return BoltHarness(bolt, ["key", "time", "good"], ["window", "ids"], now=0)


def play(bolt, seed):
    """Runs a random history with disorder, failures, early results and time that is set back."""
    random = Random(seed)
    window = Sliding(*random.choice([(10, 2), (10, 4), (7, 3), (2.5, 1), (6, 5)]))
    harness = harness_for(bolt, window, event_time=seed % 3 > 0)
    history, time = [], -20
    for _ in range(60):
        time += random.choice([0, 0, 1, 2, 9])
        keys = random.choices(["a", None, (1.0, "0]")], k=3)
        harness.feed(*([key, time - random.randrange(24) / 2, random.random() > 0.1] for key in keys))
        harness.advance(random.choice([0, 0, 1, 3]))
        if random.random() < 0.1:
            time -= 15
            harness.now -= 5
            harness._run("watermark", time=time - 8, reset=True)
        history.append(sorted(harness.values()))
        harness.emits.clear()
    harness.finish()
    assert not any(harness._driver.store.has_entries(table) for table in "wxes")
    return history, sorted(harness.values()), harness.acked, harness.rejected


@pytest.mark.parametrize("seed", range(12))
def test_slices_give_the_same_results_as_whole_windows(seed):
    assert play(Sliced(), seed) == play(Plain(), seed)


def test_a_tuple_is_folded_once_and_a_slice_is_deleted_with_its_last_window():
    bolt = Sliced()
    harness = harness_for(bolt, Sliding(10, 4))
    harness.feed(["a", 1, True], ["a", 3, True], ["a", 5, True])
    slices = harness._driver.store.tables["s"]
    harness.watermark(9)
    assert (bolt.folds, len(slices)) == (3, 3)
    harness.watermark(10)
    assert list(slices) == [("a", 4_000_000)]


def test_a_merge_that_returns_nothing_is_named():
    bolt = Plain()
    bolt.merge = lambda earlier, later: None
    harness = harness_for(bolt, Sliding(10, 5))
    harness.feed(["a", 1, True], ["a", 6, True])
    with pytest.raises(HookError, match="merge returned None"):
        harness.finish()


def test_merge_can_be_added_to_saved_windows_but_not_removed_from_saved_slices(start):
    plain = """
        class It(WindowBolt):
            window = Sliding(10, 5)
            def event_time(self, tup): return tup["x"]
            def start(self): return []
            def fold(self, acc, tup): return [*acc, tup["x"]]
            def result(self, window, acc): self.emit([[window.start, acc]])
    """
    sliced = plain + "        def merge(self, earlier, later): return earlier + later"
    host = start(plain, offer=STATE)
    host.feed(7, 3)
    entries = host.ask("checkpoint").entries
    host = start(sliced, offer=STATE, entries=entries)
    host.feed(11, 6, 1)
    entries += host.ask("checkpoint").entries
    results = [[-5, [3, 1]], [0, [7, 3, 1, 6]], [5, [7, 6, 11]], [10, [11]]]
    assert host.ask("finish").values == results
    assert start(sliced, offer=STATE, entries=entries).ask("finish").values == results
    assert "It does not define merge" in start(plain, offer=STATE, entries=entries).prepared.last["error"]
