import pytest

from fake_host import STATE


def test_a_batch_shares_its_emits_and_its_fate(start, wire):
    script = """
        class It(Bolt):
            def process_many(self, batch):
                words = batch.column("x")
                self.emit_columns(words, map(len, words), stream="pair")
                for tup in batch:
                    assert tup["x"] != "raise"
                    if tup["x"] == "fail":
                        self.fail(tup)
    """
    host = start(script, wire)
    output = host.feed("a", "fail", "bc")
    assert (output.rows, output.acked, output.failed) == ([["a", 1], ["fail", 4], ["bc", 2]], [1, 3], [2])
    assert output.anchors == ([[1], [2], [3]] if wire == "classic" else [[1, 2, 3]] * 3)
    output = host.feed("raise", "raise")
    assert (output.rows, output.failed, len(output.errors)) == ([], [4, 5], 2 if wire == "classic" else 1)


THREADS = """
class It(Bolt):
    barrier = threading.Barrier(3)
    def process(self, tup):
        self.emit([tup["x"]])
        self.barrier.wait()
        assert tup["x"] != "bad"
        self.emit([tup["x"]])
"""
ASYNC = """
import asyncio
class It(Bolt):
    started = 0
    async def process(self, tup):
        self.emit([tup["x"]])
        self.started += 1
        while self.started < 3:
            await asyncio.sleep(0)
        assert tup["x"] != "bad"
        await asyncio.to_thread(self.emit, [tup["x"]])
"""


@pytest.mark.parametrize("script", [THREADS, ASYNC], ids=["threads", "async"])
def test_concurrent_calls_overlap_and_keep_their_own_emits(start, script):
    host = start(script, offer={"concurrency": 3})
    assert (host.reply["polybolt"]["features"], host.reply["polybolt"]["hooks"]) == (["concurrency"], ["flush"])
    assert host.feed("a", "bad").messages == [{"command": "sync"}]
    host.send_tuples("c")
    host.send("flush")
    output = type(host.prepared)(host.read_until().messages + host.read_until().messages)
    assert sorted(zip(output.values, output.anchors)) == [("a", [1]), ("a", [1]), ("c", [3]), ("c", [3])]
    assert (sorted(output.acked), output.failed) == ([1, 3], [2])


def test_async_process_runs_without_concurrency_too(start, protocol):
    output = start("class It(Bolt):\n    async def process(self, tup): self.emit([1])", protocol).feed("a")
    assert (output.values, output.anchors, output.acked) == ([1], [[1]], [1])


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("def initialize(self, *_): self.state", "`concurrency` with `state`"),
        ("def process_many(self, batch): pass", "`concurrency` with `process_many`"),
    ],
)
def test_concurrency_refuses_by_name(start, body, named):
    host = start(f"class It(Bolt):\n    {body}", offer={**STATE, "concurrency": 2})
    assert named in host.prepared.last["error"]


def test_the_profile_has_running_totals(start):
    host = start("class It(Bolt):\n    def process(self, tup): time.sleep(0.01)", offer={"profile": True})
    profile = host.feed("a", "b").last["profile"]
    assert profile["user"] >= 0.02 and profile["codec"] > host.prepared.last["profile"]["codec"]


@pytest.mark.parametrize("offer", [{}, {"concurrency": 2}])
def test_async_initialize_and_close_share_the_loop_and_thread_of_process(start, offer):
    script = """
        import asyncio
        def place():
            return asyncio.get_running_loop(), threading.get_ident()
        class It(Bolt):
            async def initialize(self, conf, context):
                await asyncio.sleep(0)
                self.place = place()
                self.emit(["ready"])
            async def process(self, tup):
                self.emit([place() == self.place])
            async def close(self):
                await asyncio.sleep(0)
                sys.exit(7 if place() == self.place else 1)
    """
    host = start(script, offer=offer)
    assert host.prepared.values == ["ready"]
    assert host.feed("a").values + host.ask("flush").values == [True]
    assert host.end_input() == 7


@pytest.mark.parametrize("offer", [{}, {"concurrency": 2}])
def test_an_exception_in_async_initialize_is_reported(start, offer):
    host = start("class It(Bolt):\n    async def initialize(self, *_): raise OSError('no database')", offer=offer)
    assert "OSError: no database" in host.prepared.last["error"]


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_script_that_ends_in_a_bare_run_can_use_a_process_pool(start, method):
    script = f"""
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context
        def square(n):
            return n * n
        class It(Bolt):
            def initialize(self, conf, context):
                self.pool = ProcessPoolExecutor(1, get_context({method!r}))
            def process(self, tup):
                self.emit([self.pool.submit(square, tup["x"]).result()])
    """
    host = start(script)
    assert host.feed(3, 4).values == [9, 16]
    assert (host.end_input(), host.stderr()) == (0, "")
