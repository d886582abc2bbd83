import json
import pickle
import random
import time
from array import array
from collections import Counter, OrderedDict, deque

import pytest

from fake_host import STATE
from polybolt import Bolt
from polybolt._state_store import USER, StateStore
from polybolt.exceptions import StateError
from polybolt.testing import BoltHarness, HookError


def entries_of(store):
    return [part for message in store.save() for part in message["entries"]]


def reopened(entries):
    store = StateStore()
    store.restore(entries)
    return store.tables[USER]


def test_it_acts_as_a_dict_through_checkpoints_and_rollbacks():
    chance = random.Random(1)
    store, model, saved, log = StateStore(), {}, {}, []
    state = store.tables[USER]
    actions = [
        lambda it, key: it.__setitem__(key, [len(it)]),
        lambda it, key: it.update({key: [7]}),
        lambda it, key: it.setdefault(key, []).append(1),
        lambda it, key: it.pop(key, None),
        lambda it, key: it.get(key),
        lambda it, key: key in it,
        lambda it, key: len([value.append(2) for value in it.values()]),
        lambda it, key: key == 0 and it.clear(),
    ]
    for _ in range(5000):
        roll, key, act = (
            chance.random(),
            chance.choice(["a", "é", "\ud800", 0, 1, 2.5, ("a", 1)]),
            chance.choice(actions),
        )
        if roll < 0.1:
            log += entries_of(store)
            saved = pickle.loads(pickle.dumps(model))
        elif roll < 0.2:
            store.restore([])
            model = pickle.loads(pickle.dumps(saved))
        else:
            assert act(state, key) == act(model, key)
        if roll > 0.8:
            assert state == model and len(state) == len(model)
    assert reopened(json.loads(json.dumps(log, ensure_ascii=False).encode())) == saved


def test_keys_and_values_keep_their_types():
    original = {True: Counter("ab"), (2.0, None): 1.0, b"k": 1 << 80, "s": "\ud800", 3: False, 0.5: {1}}
    store = StateStore()
    store.tables[USER].update(original)
    state = reopened(entries_of(store))
    assert state[1] == state[1.0] == Counter("ab")
    assert repr(state) == repr(original)


def test_code_written_in_c_sees_the_untouched_keys():
    state = reopened(["usa", "i1"])
    assert json.dumps(state) == '{"a": 1}'
    for view in (dict, Counter, lambda it: {**it}, lambda it: {} | it, lambda it: pickle.loads(pickle.dumps(it))):
        assert view(reopened(["usa", "i1"])) == {"a": 1}


def test_only_changes_are_sent_in_bounded_messages():
    store = StateStore()
    state = store.tables[USER]
    state.update(dict.fromkeys(range(3000), "x" * 1000))
    assert [message.get("more", False) for message in store.save()] == [True, True, False]
    state[1] = state[2]
    state[3] = 5
    del state[4]
    assert entries_of(store) == ["ui4", None, "ui3", "i5"]


class Point:
    __slots__ = ("x",)

    def __init__(self):
        self.x = 0


class Model:
    def __init__(self):
        self.weights = [0]


class Estimator(Model):
    def __setstate__(self, state):
        vars(self).update(state)


def draws(chance):
    fresh, count = random.Random(1), 0
    while fresh.getstate() != chance.getstate() and count < 9:
        fresh.random()
        count += 1
    return count


KEPT = {
    "Random": (lambda: random.Random(1), random.Random.random, draws),
    "setstate": (Estimator, lambda it: setattr(it, f"a{len(vars(it))}", 1), lambda it: len(vars(it)) - 1),
    "set": (set, lambda it: it.add(len(it)), len),
    "Counter": (Counter, lambda it: it.update("a"), lambda it: it["a"]),
    "OrderedDict": (OrderedDict, lambda it: it.setdefault(len(it)), lambda it: len(list(it))),
    "deque": (deque, lambda it: it.append(1), len),
    "array": (lambda: array("i"), lambda it: it.append(1), len),
    "slots": (Point, lambda it: setattr(it, "x", it.x + 1), lambda it: it.x),
    "object": (Model, lambda it: it.weights.append(1), lambda it: len(it.weights) - 1),
}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("kind", KEPT)
def test_a_reference_kept_from_initialize_is_saved_and_rolled_back(kind, nested):
    make, change, size = KEPT[kind]

    class It(Bolt):
        def initialize(self, conf, context):
            self.kept = (self.state.setdefault("outer", {}) if nested else self.state).setdefault("it", make())

        def process(self, tup):
            change(self.kept)
            assert tup["ok"]

    bolt = It()
    harness = BoltHarness(bolt, ["ok"])
    harness.feed([True], [False], [False], [True], [False])
    stored = pickle.loads(pickle.dumps(harness.state))
    assert size(bolt.kept) == size((stored["outer"] if nested else stored)["it"]) == 2


def test_a_kept_reference_follows_the_undoing_of_a_checkpoint():
    store = StateStore()
    inner = store.tables[USER].setdefault("outer", {"inner": [1]})["inner"]
    earlier = entries_of(store)
    inner.append(2)
    store.save()
    store.restore(earlier)
    inner.append(3)
    assert reopened(entries_of(store)) == {"outer": {"inner": [1, 3]}}


def test_a_value_that_nothing_else_refers_to_leaves_memory():
    store = StateStore()
    store.tables[USER].update(a=[{"b": [1]}], c=(Model(), 1))
    store.save()
    assert not {"a", "c"} & set(dict.keys(store.tables[USER]))


def test_what_cannot_be_saved_is_named():
    class It(Bolt):
        def process(self, tup):
            self.state[tup["key"]] = lambda: 1

    with pytest.raises(HookError, match="under the key 'odd'"):
        BoltHarness(It(), ["key"]).feed(["odd"])


@pytest.mark.parametrize("hook", ["__init__(self)", "initialize(self, conf, context)"])
def test_starting_values_never_replace_what_is_stored(start, hook):
    script = f"""
        class It(Bolt):
            def {hook}:
                self.state = {{"seen": []}}
                self.seen = self.state["seen"]
            def process(self, tup):
                self.seen.append(tup["x"])
                self.emit([self.state["seen"]])
    """
    first = start(script, offer=STATE)
    assert first.prepared.of("state") == [{"command": "state"}]
    first.feed("a")
    assert start(script, offer=STATE, entries=first.ask("checkpoint").entries).feed("b").values == [["a", "b"]]


def test_state_cannot_become_another_type():
    with pytest.raises(StateError, match="cannot become a Counter"):
        Bolt().state = Counter()


def test_assigning_a_dict_later_replaces_the_contents(start):
    script = """
        class It(Bolt):
            def process(self, tup):
                self.state = {tup["x"]: len(self.state)}
    """
    host = start(script, offer=STATE)
    host.feed("a")
    assert host.ask("checkpoint").entries == ["usa", "i0"]
    host.feed("rolled back")
    host.ask("restore", entries=[])
    host.feed("b")
    assert host.ask("checkpoint").entries == ["usa", None, "usb", "i1"]


def test_a_spout_sends_its_state_after_whole_calls(start):
    script = """
        class It(Spout):
            def next_tuple(self):
                for _ in range(5000):
                    self.state["n"] = self.state.get("n", 0) + 1
                    self.emit([self.state["n"]])
                raise OSError("kept all the same")
    """
    host = start(script, offer=STATE, entries=["usn", "i10"])
    output = host.ask("next", count=1)
    assert [message["command"] for message in output.messages] == ["state", "emit", "state", "sync"]
    assert (output.values[0], output.entries) == (11, ["usn", "i5010"])
    assert host.ask("heartbeat").messages == [{"command": "sync"}]


def test_a_spout_that_turns_slow_after_a_silence_ends_its_turn(start):
    script = """
        import time
        class It(Spout):
            def next_tuple(self):
                self.state["n"] = self.state.get("n", 0) + 1
                self.emit([self.state["n"]])
                if self.state["n"] > 300:
                    time.sleep(0.02)
    """
    host = start(script, offer=STATE)
    time.sleep(0.12)  # The silence.
    assert len(host.ask("next", count=1000).values) <= 301
