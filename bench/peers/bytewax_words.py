"""The word count from Bytewax's own guide. It prints the totals as JSON lines, and then the seconds it took."""

import atexit
import json
import os
import time

import bytewax.operators as op
from bytewax.connectors.files import FileSource
from bytewax.connectors.stdio import StdOutSink
from bytewax.dataflow import Dataflow

flow = Dataflow("words")
lines = op.input("lines", flow, FileSource(os.environ["BOOK"]))
words = op.flat_map("split", lines, str.split)
counts = op.count_final("count", words, lambda word: word)
op.output("print", op.map("format", counts, json.dumps), StdOutSink())

started = time.perf_counter()
atexit.register(lambda: print(time.perf_counter() - started))
