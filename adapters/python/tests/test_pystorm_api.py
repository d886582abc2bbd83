import json
import os
import subprocess
import sys

import msgpack
import pytest

from fake_host import SOURCE
from polybolt import Bolt, Tuple

GROUPS = """
from polybolt.bolt import {base}
class It({base}):
    secs_between_batches = 0.01
    def group_key(self, tup):
        return tup.values.x
    def process_batch(self, key, tups):
        self.emit([key, len(tups)], stream="pair")
        assert key != "bad"
"""


def test_groups_are_processed_on_every_second_tick(start, protocol):
    host = start(GROUPS.format(base="BatchingBolt"), protocol)
    assert host.feed("a", "bad", "a", "bad", "b").acked == []
    assert host.tick().rows == []
    output = host.tick()
    assert (output.rows, output.anchors) == ([["a", 2], ["b", 1]], [[1, 3], [5]])
    assert ([each for each in output.acked if each > 0], output.failed, len(output.errors)) == ([1, 3, 5], [2, 4], 1)


def test_flush_settles_groups_and_one_that_raises_fails_as_one(start):
    host = start(GROUPS.format(base="BatchingBolt"))
    assert host.reply["polybolt"]["hooks"] == ["flush"]
    host.feed("bad", "a", "bad")
    output = host.ask("flush")
    [fail] = output.of("fail")
    assert (fail["ids"], output.acked, output.last) == ([1, 1, 3, 1], [2], {"command": "sync"})
    assert "AssertionError" in fail["error"]


def test_tickless_groups_are_processed_unasked(start, protocol):
    host = start(GROUPS.format(base="TicklessBatchingBolt"), protocol)
    host.send_tuples("a")
    output = host.read_until("ack")
    assert (output.rows, output.anchors, output.acked) == ([["a", 1]], [[1]], [1])


def test_field_names_need_not_be_identifiers(start, protocol):
    script = """
        class It(Bolt):
            def process(self, tup):
                self.emit([[tup["return-info"], tup["from"], tup.values[2], tup.values.count]])
    """
    host = start(script, protocol, fields=["return-info", "from", "_x", "count"])
    assert host.feed(1, 2, 3, 4, width=4).values == [[1, 2, 3, 4]]


def test_logs_and_metrics(start, protocol):
    script = """
        import logging
        class It(Bolt):
            def process(self, tup):
                self.log("plain \\ud800")
                self.logger.debug("hidden")
                self.logger.info("own %d", 1)
                logging.getLogger("library").warning("careful")
                self.report_metric("seen", 2)
    """
    output = start(script, protocol).feed("a")
    logs = [(message["level"], message["msg"]) for message in output.of("log")]
    assert logs == [(2, "plain \\ud800"), (2, "own 1"), (3, "careful")]
    assert output.of("metrics") == [{"command": "metrics", "name": "seen", "params": 2}]


@pytest.mark.parametrize("early", ["import logging", ""], ids=["imported first", "imported in initialize"])
def test_info_of_other_loggers_is_shown(start, early):
    script = f"""
        {early}
        class It(Bolt):
            def initialize(self, conf, context):
                import logging
                self.library = logging.getLogger("library")
            def process(self, tup):
                self.library.debug("hidden")
                self.library.info("shown")
    """
    assert start(script).feed("a").of("log") == [{"command": "log", "msg": "shown", "level": 2}]


def test_the_msgpack_serializer_speaks_msgpack_from_the_first_byte(tmp_path):
    script = "from polybolt import Bolt\nclass It(Bolt):\n def process(self, tup): self.emit(tup.values)\n"
    handshake = {"conf": {}, "pidDir": str(tmp_path), "context": {"taskid": 1, "task->component": {1: "it"}}}
    tup = {"id": "5", "comp": "up", "stream": "default", "task": 2, "tuple": [b"\xff"]}
    unpacker = msgpack.Unpacker()
    unpacker.feed(
        subprocess.check_output(
            [sys.executable, "-c", script + "It(serializer='msgpack').run()"],
            input=msgpack.packb(handshake) + msgpack.packb(tup),
            env={**os.environ, "PYTHONPATH": str(SOURCE)},
        )
    )
    _, emit, ack = unpacker
    assert (emit["tuple"], ack) == ([b"\xff"], {"command": "ack", "id": "5"})


def test_tuples_can_be_made_for_unit_tests():
    tup = Tuple("7", "split", "default", 1, {"word": "a"})
    assert (tup["word"], tup.values.word, json.dumps(tup.values), "word" in tup) == ("a", "a", '["a"]', True)
    assert list(Tuple("7", "split", "default", 1, ["a"])) == ["7", "split", "default", 1, ("a",)]
    with pytest.raises(KeyError, match=r"no field 'wrod': use one of \['word'\]"):
        tup["wrod"]
    with pytest.raises(RuntimeError, match="no host yet"):
        Bolt().emit(["a"])


def test_exiting_from_a_tickless_group_ends_the_process(start):
    host = start("""
        class It(TicklessBatchingBolt):
            secs_between_batches = 0.01
            def process_batch(self, key, tups):
                sys.exit(3)
    """)
    host.send_tuples("a")
    assert host.child.wait() == 3
