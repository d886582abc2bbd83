import pytest

EVALUATE = """
import collections, datetime, enum
class Colour(str, enum.Enum):
    RED = "red"
def nest(depth):
    return [nest(depth - 1)] if depth else 0
class It(Bolt):
    def process(self, tup):
        exec(tup["x"])
"""
ECHO = """
class It(Bolt):
    def process(self, tup):
        self.emit([repr(tup["x"]), tup["x"]], stream="pair")
"""


def escape(kind, body):
    return {"$polybolt": [kind, body]}


def test_values_arrive_and_leave_exact(start, wire):
    plain = [None, True, 2**63 - 1, -(2**63), 1.0, -0.0, "é\nend\n😀", [], {}, {"b": 1, "a": [2]}]
    output = start(ECHO, wire, env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}).feed(*plain)
    assert repr(output.rows) == repr([[repr(value), value] for value in plain])


def test_escapes_are_read_and_written(start, protocol):
    inner = escape("map", ["$polybolt", escape("bytes", "aGk=")])
    escaped = [[inner], escape("float", "-Infinity"), escape("int", "12"), float("nan")]
    assert start(ECHO, protocol).feed(*escaped).rows == [
        ["[{'$polybolt': b'hi'}]", [inner]],
        ["-inf", escape("float", "-Infinity")],
        ["12", 12],
        ["nan", escape("float", "NaN")],
    ]


def test_values_are_copied_and_normalised_at_emit(start, wire):
    output = start(EVALUATE, wire).feed(
        "row = [{'k': [1]}]; self.emit(row); row[0]['k'].append(2)",
        "row = ['before']; self.emit(row); row[0] = 'after'",
        "self.emit([(Colour.RED, collections.Counter([7, 7, Colour.RED]))])",
        "self.emit([nest(100)])",
    )
    assert output.values[:3] == [{"k": [1]}, "before", ["red", {"7": 2, "red": 1}]]
    assert output.acked == [1, 2, 3, 4]


def test_bad_emits_raise_and_say_where(start, protocol):
    place = " in field 'out' of stream 'default'"
    mistakes = {
        "self.emit([datetime.date.today()])": "a datetime.date" + place,
        "self.emit([0, [{1}]], stream='pair')": "a set in field 'right' of stream 'pair'",
        "self.emit([{True: 1}])": "bool key True" + place,
        "self.emit([{None: 1}])": "NoneType key None" + place,
        "self.emit([{1.5: 1}])": "float key 1.5" + place,
        "self.emit([{1: 1, '1': 2}])": "as an integer and as text" + place,
        "self.emit([nest(101)])": "more than 100 deep",
        "self.emit([1, 2])": "2 values for the fields ['out']",
        "self.emit([1], stream='nope')": "on stream 'nope'",
        "self.emit('a')": "a str: pass a list",
        "self.emit([1], anchors=[1.5])": "1.5 in place of a Tuple",
    }
    output = start(EVALUATE, protocol).feed(*mistakes)
    assert (output.rows, len(output.errors)) == ([], len(mistakes))
    for error, expected in zip(output.errors, mistakes.values()):
        assert expected in error and "component 'it'" in error


@pytest.mark.parametrize("codec", ["json", "msgpack"])
def test_what_only_the_codec_notices_is_refused_alone(start, codec):
    output = start(EVALUATE, codec).feed("self.emit(['\\ud83d\\ude00'])", "self.emit([10**5000])", "self.emit(['ok'])")
    assert [value["$polybolt"][0] for value in output.values[:2]] == ["refused", "refused"]
    assert output.values[2] == "ok"


def test_classic_raises_for_bad_text_and_keeps_big_integers(start):
    output = start(EVALUATE, "classic").feed("self.emit(['\\ud800'])", "self.emit([2**70])")
    assert (output.values, output.failed) == ([2**70], [1])
    assert "not valid Unicode" in output.errors[0]


@pytest.mark.parametrize("codec", ["json", "msgpack"])
def test_columns_are_checked_whole_and_copied(start, codec):
    output = start(EVALUATE, codec).feed(
        "self.emit_columns(['', 'a', {1}])",
        "self.emit_columns(['', Colour.RED])",
        "column = ['a']; self.emit_columns(column); self.emit_columns(column); column[0] = 'b'",
    )
    assert (output.values, output.failed) == (["", "red", "a", "a"], [1])
    assert "a set in field 'out'" in output.errors[0]
