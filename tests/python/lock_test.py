import contextlib
import gc

import pytest

import shmbus
from support import Background, is_free


def test_processes_and_threads_exclude_each_other(bus, spawn):
    bus.store()["count"] = "0"
    children = [spawn("""
        lock, store = bus.lock("count"), bus.store()
        def add():
            for _ in range(300):
                with lock:
                    count = int(store["count"])
                    os.sched_yield()
                    store["count"] = str(count + 1)
        for _ in range(2):
            threading.Thread(target=add).start()
    """) for _ in range(3)]
    for child in children:
        child.finish()
    assert bus.store()["count"] == "1800"


def test_a_killed_holder_is_reported(bus, spawn):
    child = spawn("""
        with bus.lock("index") as grant:
            say(grant.token)
            input()
    """)
    token = int(child.hear())
    assert bus.verify("index", token)
    with pytest.raises(shmbus.Timeout, match=str(child.pid)):
        bus.lock("index", timeout=0.01).acquire()
    waiting = Background(bus.lock("index").acquire).await_sleep()
    child.kill()
    grant = waiting.outcome()
    assert grant.previous == "died" and grant.token > token
    assert not bus.verify("index", token)


def test_shared_holds_admit_each_other_and_no_writer(bus):
    with bus.lock("index", shared=True), bus.lock("index", shared=True, timeout=0):
        assert not is_free(bus, "index")
    assert is_free(bus, "index")


def test_a_theft_is_raised_unless_it_would_hide_an_exception(bus):
    with pytest.raises(shmbus.Stolen), bus.lock("index"):
        with bus.lock("index", steal=True) as grant:
            assert grant.previous == "stolen"
    with pytest.raises(KeyError), bus.lock("index"):
        with bus.lock("index", steal=True):
            raise KeyError


def test_misuse_is_an_error_and_no_deadlock(bus):
    lock = bus.lock("index")
    with pytest.raises(shmbus.Error, match="not hold"):
        lock.release()
    with lock, pytest.raises(shmbus.Error, match="already"):
        lock.acquire()
    with pytest.raises(ValueError, match="cannot steal"):
        bus.lock("index", shared=True, steal=True)
    with pytest.raises(ValueError, match="reserved"):
        bus.lock("-index")


def test_garbage_collection_releases_nothing(bus):
    other = shmbus.Bus()
    other.lock("index").acquire()
    gc.collect()
    assert not is_free(bus, "index")
    other.close()
    assert is_free(bus, "index")


def test_it_works_in_an_exit_stack(bus):
    with contextlib.ExitStack() as stack:
        assert stack.enter_context(bus.lock("index")).previous == "none"
        assert not is_free(bus, "index")
    assert is_free(bus, "index")
