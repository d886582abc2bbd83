import gzip
import os
import pty
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from fake_host import PRELUDE, SOURCE, STATE

ECHO = """
class It(Bolt):
    def process(self, tup):
        self.emit(tup.values)
"""


def test_nothing_else_reaches_the_pipes(start, protocol):
    script = """
        import subprocess
        print("at import", flush=True)
        class It(Bolt):
            def process(self, tup):
                print("é printed")
                os.write(1, b"from C ")
                os.system("echo grandchild; cat")
                self.emit([subprocess.check_output([sys.executable, "-c", "import polybolt; print(1)"], text=True)])
    """
    host = start(script, protocol, prelude="print('buffered', end=' '); " + PRELUDE, env={"LC_ALL": "C"})
    assert host.feed("a").values == ["1\n"]
    assert host.stderr() == "buffered at import\né printed\nfrom C grandchild\n"


def test_forked_workers_can_be_terminated(start):
    host = start("""
        import multiprocessing
        class It(Bolt):
            def process(self, tup):
                forks = multiprocessing.get_context("fork")
                started = forks.Event()
                worker = forks.Process(target=lambda: (self.log("forked"), started.set(), time.sleep(20)))
                worker.start()
                started.wait()
                worker.terminate()
                worker.join()
                self.emit([worker.exitcode])
    """)
    assert (host.feed("a").values, host.stderr()) == ([-15], "forked\n")


def test_end_of_input_inside_a_frame_closes_despite_a_live_thread(start, wire, tmp_path):
    script = """
        class It(Bolt):
            def process(self, tup): ...
            def close(self):
                threading.Thread(target=threading.Event().wait).start()
                print("closed")
    """
    host = start(script, wire)
    assert (tmp_path / str(host.reply["pid"])).exists()
    host.write(host.frame({"command": "heartbeat"})[:-2])
    assert (host.end_input(), host.stderr()) == (0, "closed\n")


def test_a_close_hook_that_raises_gives_status_1(start):
    host = start("class It(Bolt):\n def process(self, tup): ...\n def close(self): raise OSError('disk gone')")
    assert host.end_input() == 1 and "disk gone" in host.stderr()


def test_on_classic_a_failed_initialize_is_reported_and_ends_the_process(start):
    host = start("class It(Spout):\n def initialize(self, conf, context): raise OSError('no model')", "classic")
    assert "no model" in host.read()["msg"]
    assert host.child.wait() == 1


def test_on_a_terminal_it_explains_itself():
    controller, terminal = pty.openpty()
    result = subprocess.run(
        [sys.executable, "-c", "import polybolt; print('still stdout'); polybolt.Bolt().run()"],
        stdin=terminal,
        capture_output=True,
        text=True,
        env={"PYTHONPATH": str(SOURCE)},
    )
    os.close(controller)
    os.close(terminal)
    assert (result.returncode, result.stdout) == (2, "still stdout\n")
    assert "polybolt run" in result.stderr


def test_with_no_host_it_does_not_pass_for_a_success():
    result = subprocess.run(
        [sys.executable, "-c", "import polybolt; polybolt.Bolt().run()"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env={"PYTHONPATH": str(SOURCE)},
    )
    assert result.returncode == 1
    assert '__name__ == "__main__"' in result.stderr


def test_the_wheel_works_in_a_clean_environment(start, tmp_path):
    project = shutil.copytree(SOURCE.parent, tmp_path / "project", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, project], check=True)
    [wheel] = tmp_path.glob("*.whl")
    assert "polybolt/py.typed" in zipfile.ZipFile(wheel).namelist()
    venv.create(tmp_path / "clean", symlinks=True)
    python = tmp_path / "clean/bin/python"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel], check=True)
    host = start(ECHO, "msgpack", python=python, env={"PYTHONPATH": ""})
    assert (host.wire, host.feed("a").values) == ("json", ["a"])


def test_a_bolt_starts_without_what_only_a_spout_needs(start):
    script = """
        class It(Bolt):
            def process(self, tup):
                self.state["seen"] = True
                self.emit([sorted({"contextlib", "signal", "polybolt._batch_spout"} & set(sys.modules))])
    """
    host = start(script, prelude="import sys; from polybolt import Bolt\n", offer=STATE)
    assert host.feed("a").values == [[]]


@pytest.mark.parametrize("leftover", ["pass", "threading.Thread(target=threading.Event().wait).start()"])
def test_files_that_are_left_open_are_complete(start, wire, leftover, tmp_path):
    script = f"""
        import gzip
        os.chdir({str(tmp_path)!r})
        shared = open("global", "w")
        class It(Bolt):
            def initialize(self, conf, context):
                self.files = [shared, open("own", "w"), gzip.open("packed", "wt")]
                self.raw = open("wrapped", "wb")
                self.wrapper = gzip.GzipFile(fileobj=self.raw, mode="wb")
                self.wrapper.write(b"ab")
                self.closed = open("closed", "w")
                self.closed.close()
                {leftover}
            def process(self, tup):
                for file in self.files:
                    file.write(tup["x"])
    """
    host = start(script, wire)
    host.feed("a", "b")
    host.child.stdin.close()
    assert (host.child.wait(), host.stderr()) == (0, "")
    assert [(tmp_path / name).read_text() for name in ("global", "own")] == ["ab", "ab"]
    assert [gzip.decompress((tmp_path / name).read_bytes()) for name in ("packed", "wrapped")] == [b"ab", b"ab"]


def test_the_earliest_exit_handler_can_still_write(start, tmp_path):
    opening = f"import atexit, gzip; atexit.register(gzip.open({str(tmp_path / 'packed')!r}, 'wt').write, 'last'); "
    host = start(ECHO, prelude=opening + PRELUDE)
    host.child.stdin.close()
    assert (host.child.wait(), gzip.decompress((tmp_path / "packed").read_bytes())) == (0, b"last")


def test_a_thread_that_is_stuck_on_a_pipe_does_not_delay_the_exit(start):
    host = start("""
        class It(Bolt):
            def process(self, tup):
                reader, writer = os.pipe()
                threading.Thread(target=open(writer, "wb").write, args=[bytes(1 << 20)]).start()
                os.read(reader, 1)
    """)
    host.feed("a")
    host.child.stdin.close()
    assert host.child.wait() == 0
