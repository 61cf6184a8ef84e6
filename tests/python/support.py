"""Other processes and threads for the tests, and ways to wait for them."""

import os
import select
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import shmbus

ROOT = Path(__file__).resolve().parents[2]
# Seconds after which something that should have happened has failed to.
PATIENCE = 20
# The posts that a channel holds.
RING = 16384

PRELUDE = """\
import asyncio, os, signal, sys, threading, time
import shmbus
signal.signal(signal.SIGINT, signal.default_int_handler)
bus = shmbus.Bus()
def say(*words):
    os.write(1, " ".join(map(str, words)).encode() + b"\\n")
"""


class Child:
    """A Python process with `bus` open. It reports with say(), and pauses with input()."""

    def __init__(self, source):
        self.process = subprocess.Popen(
            [sys.executable, "-X", "dev", "-c", PRELUDE + textwrap.dedent(source)], bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True)
        self.pid = self.process.pid

    def hear(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the child is silent"
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read().decode()
        return line.decode().rstrip("\n")

    def expect(self, line):
        assert self.hear() == line
        return self

    def proceed(self):
        self.process.stdin.write(b"\n")

    def signal(self, number):
        self.process.send_signal(number)

    def await_sleep(self):
        until(lambda: sleeps_in_library(self.pid))
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def finish(self, status=0):
        """It must end with that status and no complaint. Returns its remaining lines."""
        output, errors = self.process.communicate(timeout=PATIENCE)
        assert (self.process.returncode, errors.decode()) == (status, "")
        return output.decode().splitlines()

    def dispose(self):
        with suppress(ProcessLookupError), self.process:
            os.killpg(self.pid, signal.SIGKILL)


class Background(Future):
    """The outcome of a function that runs on a thread."""

    def __init__(self, function, *arguments):
        super().__init__()
        self.thread = threading.Thread(target=self._run, args=(function, arguments), daemon=True)
        self.thread.start()

    def _run(self, function, arguments):
        try:
            self.set_result(function(*arguments))
        except BaseException as error:
            self.set_exception(error)

    def await_sleep(self):
        until(lambda: sleeps_in_library(self.thread.native_id))
        return self

    def outcome(self):
        return self.result(PATIENCE)


def sleeps_in_library(thread_id):
    """Python's own waits are plain futex calls; the library's alone are futex_waitv."""
    return Path(f"/proc/{thread_id}/syscall").read_text().split()[0] == "449"


def until(condition):
    """For a state that no event announces."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.002)
    return result


def fill(bus, name):
    """Post numbers until the channel is full, and return how many."""
    for count in range(2 * RING):
        try:
            bus.post(name, str(count), timeout=0)
        except shmbus.Timeout:
            return count
    raise AssertionError("the channel never filled")


def is_free(bus, name):
    try:
        with bus.lock(name, timeout=0):
            return True
    except shmbus.Timeout:
        return False
