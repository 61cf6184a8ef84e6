"""Timing. A subject is a generator that sets up, yields `run(count)`, and then cleans up."""

import asyncio
import multiprocessing
import statistics
import time
from contextlib import ExitStack, contextmanager

ROUNDS = 7
ROUND_SECONDS = 0.1


@contextmanager
def peer(function):
    """Run a function in another process, for as long as the block lasts."""
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def on_loop(run):
    """A subject's last step, for a `run` that is async."""
    with asyncio.Runner() as runner:
        yield lambda count: runner.run(run(count))


def seconds_each(run, count):
    began = time.perf_counter()
    run(count)
    return (time.perf_counter() - began) / count


def count_for_round(run):
    count = 1
    run(count)
    while (each := seconds_each(run, count)) * count < ROUND_SECONDS / 4:
        count *= 4
    return max(int(ROUND_SECONDS / each), 1)


def compare(*subjects):
    """The median seconds for one operation of each. They take turns, and so share any noise."""
    with ExitStack() as stack:
        runs = [stack.enter_context(contextmanager(subject)()) for subject in subjects]
        counts = [count_for_round(run) for run in runs]
        rounds = [list(map(seconds_each, runs, counts)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds)]
