"""The cases, and their report."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import awaiting
import baselines
import blocking
import crowds
from harness import compare


class Case(NamedTuple):
    name: str
    subject: Callable
    baseline_name: str = ""
    baseline: Callable | None = None
    # The least ratio of the subject's rate to the baseline's.
    target: float = 0
    # The units of work in one operation of each.
    units: tuple[int, int] = (1, 1)


def stream_case(name, size):
    return Case(name, partial(blocking.stream, size), "multiprocessing.Pipe",
                partial(baselines.pipe_stream, size))


def store_case(name, use):
    return Case(name, partial(blocking.store, use), "Manager().dict()",
                partial(baselines.manager_dict, use))


def asyncio_lock_case(name, tasks):
    return Case(name, partial(awaiting.lock, tasks), "asyncio.Lock",
                partial(baselines.asyncio_lock, tasks))


def growth_case(name, subject, size):
    return Case(f"asyncio growth: {size:,} {name}", partial(subject, size), "a tenth as many",
                partial(subject, size // 10), units=(size, size // 10))


CASES = [
    Case("Lock and unlock", blocking.lock, "filelock", baselines.file_lock, target=10),
    Case("Lock and unlock, new object", blocking.new_lock, "filelock", baselines.new_file_lock),
    Case("Lock to a rival and back", blocking.contended_lock),
    stream_case("Stream of 64 B", 64),
    stream_case("Stream of 1 MiB", 1 << 20),
    Case("Message and answer", blocking.round_trip, "multiprocessing.Pipe",
         baselines.pipe_round_trip),
    Case("Call", blocking.call, "multiprocessing.Pipe", baselines.pipe_round_trip),
    store_case("Store get", blocking.getting),
    store_case("Store set", blocking.setting),
    Case("Cache hit, str key", partial(blocking.cache_hit, "ada"), "lru_cache",
         baselines.lru_cache),
    Case("Cache hit, int key", partial(blocking.cache_hit, 42), "lru_cache", baselines.lru_cache),
    Case("Cache invalidation and load", blocking.cache_miss),
    asyncio_lock_case("asyncio lock and unlock", 1),
    asyncio_lock_case("asyncio lock among 8 tasks", 8),
    Case("asyncio post of 64 B", awaiting.post),
    Case("asyncio stream of 64 B", awaiting.stream),
    Case("asyncio call", partial(awaiting.call, 1), "Unix socket streams",
         baselines.asyncio_round_trip),
    Case("asyncio call, 64 at once", partial(awaiting.call, 64)),
    Case("asyncio cache hit", awaiting.cache_hit),
    growth_case("waiters", crowds.waiters, 10_000),
    growth_case("waiters cancelled", crowds.cancels, 10_000),
    growth_case("channels", crowds.channels, 5_000),
    growth_case("calls", crowds.calls, 10_000),
    growth_case("keys", crowds.keys, 100_000),
    growth_case("cache loads", crowds.loads, 10_000),
]


def microseconds(seconds):
    return f"{float(f'{seconds * 1e6:.3g}'):g} µs"


def report(case):
    """False if it has missed its target."""
    with tempfile.TemporaryDirectory(prefix="shmbus-perf.", dir="/dev/shm") as folder:
        os.environ.update(SHMBUS="perf", SHMBUS_DIR=folder)
        times = compare(*filter(None, [case.subject, case.baseline]))
    own, *others = (time / units for time, units in zip(times, case.units))
    versus = "| |"
    for other in others:
        versus = f"{case.baseline_name}, {microseconds(other)} | {other / own:.3g} × |"
    print(f"| {case.name} | {microseconds(own)} | {versus}", flush=True)
    return all(other / own >= case.target for other in others)


def main(words):
    chosen = [case for case in CASES if any(word in case.name for word in words or [""])]
    if not chosen:
        sys.exit(f"No case's name contains {' or '.join(words)}")
    print("| Case | Time | Baseline | Rate against it |\n|---|---|---|---|")
    missed = [f"{case.name} must reach {case.target} ×" for case in chosen if not report(case)]
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main(sys.argv[1:])
