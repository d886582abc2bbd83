import pytest


def test_emits_are_anchored_and_an_exception_costs_only_its_input(start, wire):
    host = start(
        """
        class It(Bolt):
            def process(self, tup):
                for word in tup["x"].split():
                    self.emit([word])
                if tup.values.x == "bad one":
                    raise ValueError("no good")
        """,
        wire,
    )
    output = host.feed("a b", "bad one", "", "ü")
    assert (output.values, output.anchors) == (["a", "b", "ü"], [[1], [1], [4]])
    assert (output.acked, output.failed) == ([1, 3, 4], [2])
    [error] = output.errors
    assert 'component.py", line 7' in error and "ValueError: no good" in error
    assert error.count("File ") == 1


def test_settling_by_hand_replaces_the_automatic_ack(start, protocol):
    host = start(
        """
        class It(Bolt):
            def process(self, tup):
                self.last = tup
                if tup["x"]:
                    getattr(self, tup["x"])(tup)
                    self.emit(["late"])
            def process_tick(self, tup):
                self.ack(self.last)
        """,
        protocol,
    )
    output = host.feed("", "ack", "fail", "")
    assert (output.acked, output.failed, output.errors) == ([1, 2, 4], [3], [])
    commands = [message["command"] for message in output.messages]
    assert commands.index("emit") < commands.index("fail")
    assert 4 not in host.tick().acked


def test_slips_in_acking_by_hand_are_not_silent(start):
    output = start("""
        class It(Bolt):
            auto_ack = False
            def process(self, tup):
                self.ack(tup)
                self.ack(tup if tup["x"] == "twice" else 99)
    """).feed("twice", "twice", "unknown")
    assert (output.acked, [log["level"] for log in output.of("log")]) == ([1, 2, 3, 99], [3])


JOIN = """
class It(Bolt):
    auto_ack = False
    def __init__(self):
        self.held = []
    def process(self, tup):
        self.held.append(tup)
        if tup["x"] != "hold":
            self.emit(["joined"], anchors=[self.held[0].id, *self.held[1:]])
            self.emit(["loose"], anchors=[])
            while self.held:
                self.ack(self.held.pop(0))
            assert tup["x"] == "join"
"""


def test_anchors_to_inputs_held_from_earlier_batches(start, protocol):
    host = start(JOIN, protocol)
    assert host.feed("hold", "hold").acked == []
    output = host.feed("join")
    assert (output.anchors, sorted(output.acked)) == ([[1, 2, 3], []], [1, 2, 3])


def test_held_inputs_fail_when_the_emit_that_replaced_them_is_dropped(start, protocol):
    output = start(JOIN, protocol).feed("hold", "raise")
    assert (output.rows, output.acked, sorted(output.failed)) == ([], [], [1, 2])


def test_automatic_anchoring_and_failing_can_be_turned_off(start, protocol):
    host = start(
        """
        class It(Bolt):
            auto_anchor = auto_fail = False
            def process(self, tup):
                self.emit([1 / tup["x"]])
        """,
        protocol,
    )
    output = host.feed(1, 0)
    assert (output.anchors, output.acked, output.failed) == ([[]], [1], [])
    assert "ZeroDivisionError" in output.errors[0]


def test_streams_direct_emits_and_task_ids_keep_their_order(start, protocol):
    host = start(
        """
        class It(Bolt):
            def process(self, tup):
                self.emit(["first"])
                self.emit([self.emit(["direct"], direct_task=9, need_task_ids=True)])
                self.emit((tup.component, self.emit(["asking"], need_task_ids=True)), stream="pair")
        """,
        protocol,
    )
    host.send_tuples("a")
    host.answer_task_ids([3, 7])
    output = host.read_until()
    assert output.rows == [["first"], ["direct"], [[9]], ["asking"], ["up", [3, 7]]]
    emits = output.of("emit")
    assert [emit.get("task") for emit in emits] == [None, 9, None, None, None]
    assert [emit.get("need_task_ids", False) for emit in emits] == [False, False, False, True, False]
    assert (emits[-1]["stream"], output.anchors, output.acked) == ("pair", [[1]] * 5, [1])


TICKING = """
class It(Bolt):
    def process(self, tup): ...
    def process_tick(self, tup):
        self.emit([self.is_tick(tup)])
        self.emit(tup.values, anchors=[tup])
        self.ack(tup)
"""


def test_a_classic_tick_anchors_its_emits_and_is_acked_once(start):
    output = start(TICKING, "classic").tick()
    assert (output.values, output.anchors, output.acked) == ([True, 5], [[-7], [-7]], [-7])
    assert [emit["need_task_ids"] for emit in output.of("emit")] == [False, False]


def test_a_batch_tick_starts_roots_and_is_not_acked(start):
    output = start(TICKING).tick()
    assert (output.values, output.anchors, output.acked) == ([True, 5], [None, None], [])


def test_hooks_state_and_unknown_requests(start):
    host = start("""
        class It(Bolt):
            def initialize(self, conf, context):
                self.emit([self.component_name])
            def process(self, tup):
                self.state[tup["x"]] = 1
            def finish(self):
                self.emit([1 / len(self.state)])
            def process_tick(self, tup):
                self.emit(["dropped"])
                raise OSError("tick broke")
    """)
    assert host.reply["polybolt"] == {"version": 1, "codec": "json", "role": "bolt", "hooks": ["finish"]}
    assert (host.prepared.values, host.prepared.anchors, host.prepared.last) == (["it"], [None], {"command": "sync"})
    assert host.ask("novelty").messages == [{"command": "sync"}]
    assert host.feed("a", "b").last["stateful"] is True
    [answer] = host.tick().messages
    assert "tick broke" in answer["error"]
    finished = host.ask("finish")
    assert (finished.values, finished.anchors) == ([0.5], [None])


def test_a_slow_batch_sends_what_it_has_or_progress(start):
    script = """
        class It(Bolt):
            auto_ack = False
            def process(self, tup):
                time.sleep(0.11)
                if tup["x"]:
                    self.ack(tup)
    """
    messages = start(script).feed(False, True, True).messages
    assert [message["command"] for message in messages] == ["progress", "ack", "ack", "sync"]


def test_exiting_mid_batch_acks_only_what_was_processed(start):
    host = start("""
        class It(Bolt):
            def process(self, tup):
                self.emit([tup["x"]])
                if tup["x"] == "exit":
                    sys.exit(3)
    """)
    host.send_tuples("a", "exit", "b")
    output = host.read_until("ack")
    assert (output.values, output.acked) == (["a"], [1])
    assert (host.child.stdout.read(), host.child.wait()) == (b"", 3)


def test_large_output_is_split_with_its_anchors(start):
    host = start("""
        class It(Bolt):
            def process(self, tup):
                for _ in range(tup["x"]):
                    self.emit(["x" * 100])
    """)
    output = host.feed(30_000, 40_000)
    assert output.anchors == [[1]] * 30_000 + [[2]] * 40_000
    assert max(len(host.frame(emit)) for emit in output.of("emit")) < 5 << 20


def test_threads_emit_and_ack_while_the_main_loop_reads(start, protocol):
    host = start(
        """
        class It(Bolt):
            auto_ack = False
            def process(self, tup):
                self.emit(["main"])
                threading.Thread(target=self.work, args=[tup]).start()
            def work(self, tup):
                for _ in range(5):
                    self.emit([tup["x"] * 20_000], anchors=[tup])
                self.emit(["no input"])
                self.ack(tup)
        """,
        protocol,
    )
    host.send_tuples(*"abcd")
    emitted, acked = [], []
    while len(acked) < 4:
        output = host.read_until("ack")
        emitted += zip(output.values, output.anchors)
        acked += output.acked
        for tup_id in output.acked:
            own = sorted(value for value, anchors in emitted if anchors == [tup_id])
            assert own == ["abcd"[tup_id - 1] * 20_000] * 5 + ["main"]
    assert emitted.count(("no input", None)) == 4


def test_a_thread_gets_task_ids_while_the_main_loop_is_idle(start, protocol):
    host = start(
        """
        class It(Bolt):
            def process(self, tup):
                threading.Thread(target=lambda: self.emit([self.emit(["?"], need_task_ids=True)])).start()
        """,
        protocol,
    )
    host.send_tuples("a")
    assert host.read_until("emit").last["need_task_ids"]
    host.answer_task_ids([4])
    assert host.read_until("emit").values == [[4]]


def test_a_hook_that_would_never_run_is_refused(start):
    host = start("""
        class It(Bolt):
            def process(self, tup):
                yield tup
    """)
    assert "It.process uses async or yield" in host.prepared.last["error"]


def test_a_bolt_with_inputs_needs_a_hook_for_them(start):
    assert "must define process" in start("class It(Bolt):\n def proces(self, tup): ...").prepared.last["error"]


def test_a_tuple_that_is_kept_or_copied_never_changes(start):
    host = start("""
        import copy
        class It(Bolt):
            kept = []
            def process(self, tup):
                if tup["x"] != "pass":
                    self.kept.append(copy.copy(tup) if tup["x"] == "copy" else tup)
            def finish(self):
                for tup in self.kept:
                    self.emit([[tup.id, tup["x"], tup.values.x]])
    """)
    host.feed("pass", "copy", "pass", "a", "pass", "b")
    host.feed("c", "pass")
    assert host.ask("finish").values == [[2, "copy", "copy"], [4, "a", "a"], [6, "b", "b"], [7, "c", "c"]]


@pytest.mark.parametrize("fields", [["x"], ["x", "y"]])
@pytest.mark.parametrize("kept", ["a", "b", "c"])
def test_a_tuple_knows_its_id_and_fields_wherever_it_is_kept(start, fields, kept):
    script = f"""
        class It(Bolt):
            def process(self, tup):
                self.emit([tup["x"]])
                if tup["x"] == {kept!r}:
                    self.kept = tup
            def process_tick(self, tup):
                self.emit([[self.kept.id, *self.kept.values]])
            def finish(self):
                self.kept["z"]
    """
    host = start(script, fields=fields)
    output = host.feed(*(letter for letter in "abc" for _ in fields), width=len(fields))
    assert (output.values, output.anchors, output.acked) == (["a", "b", "c"], [[1], [2], [3]], [1, 2, 3])
    assert host.tick().values == [["abc".index(kept) + 1, *kept * len(fields)]]
    assert "has no field 'z'" in host.ask("finish").last["error"]


def test_output_that_is_sent_early_holds_nothing_of_an_input_that_raises(start):
    output = start("""
        class It(Bolt):
            def process(self, tup):
                for _ in range(40_000):
                    self.emit([tup["x"]])
                assert tup["x"] != "bad"
    """).feed("a", "bad", "b")
    assert (output.values, output.anchors) == (["a"] * 40_000 + ["b"] * 40_000, [[1]] * 40_000 + [[3]] * 40_000)
    assert (output.acked, output.failed) == ([1, 3], [2])


@pytest.mark.parametrize("fields", [["x"], ["x", "y"]])
def test_a_tuple_reads_like_a_dict(start, protocol, fields):
    script = """
        class It(Bolt):
            def process(self, tup):
                self.emit([[dict(tup), {**tup}, tup.keys(), tup.get("x"), tup.get("z"), tup.get("z", 0)]])
    """
    named = dict(zip(fields, [1, 2]))
    output = start(script, protocol, fields=fields).feed(*named.values(), width=len(fields))
    assert output.values == [[named, named, fields, 1, None, 0]]


def test_emit_takes_a_dict_with_exactly_the_fields(start, protocol):
    host = start("class It(Bolt):\n def process(self, tup): self.emit(tup['x'], stream='pair')", protocol)
    output = host.feed({"right": 2, "left": 1}, {"left": 1}, {"left": 1, "right": 2, "other": 3})
    assert (output.rows, output.failed) == ([[1, 2]], [2, 3])
    assert "the keys ['left'] for the fields ['left', 'right']" in output.errors[0]
