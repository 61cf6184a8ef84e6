"""Signals, closes and exits, against every kind of wait."""

import gc
import os
import signal

import pytest

import shmbus
from support import Background, fill, is_free, sleeps_in_library, until

WAITS = {
    "receive": 'bus.listen("quiet").receive()',
    "post": 'bus.post("full", "x")',
    "lock": 'bus.lock("held").acquire()',
    "campaign": 'bus.lead("held").__enter__()',
    "follow": 'bus.follow("nobody").receive()',
    "call": 'bus.call("nobody", timeout=3600)',
    "changes": "bus.store().changes().receive()",
}
each_wait = pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)


@pytest.fixture
def obstacles(bus):
    with bus.listen("full"), bus.lock("held"):
        fill(bus, "full")
        yield


@each_wait
def test_ctrl_c_ends_a_wait(spawn, obstacles, wait):
    child = spawn(f"""
        try:
            say("waiting")
            {wait}
        except KeyboardInterrupt:
            say("interrupted")
    """)
    child.expect("waiting").await_sleep().signal(signal.SIGINT)
    assert child.finish() == ["interrupted"]


@each_wait
def test_a_signal_handler_can_close_the_bus(spawn, obstacles, wait):
    child = spawn(f"""
        signal.signal(signal.SIGTERM, lambda *_: bus.close())
        try:
            say("waiting")
            {wait}
        except shmbus.Closed as error:
            say(error)
    """)
    child.expect("waiting").await_sleep().signal(signal.SIGTERM)
    assert child.finish() == ["the bus has been closed"]


@each_wait
def test_another_thread_can_close_the_bus(obstacles, wait):
    own = shmbus.Bus()
    waiting = Background(eval, wait, {"bus": own}).await_sleep()
    own.close()
    with pytest.raises(shmbus.Closed):
        waiting.outcome()


def test_a_handled_signal_costs_no_place_in_a_queue(bus, spawn):
    lock = bus.lock("held")
    lock.acquire()
    first = spawn("""
        bus.serve("echo", lambda request: request.data)
        signal.signal(signal.SIGUSR1, lambda *_: say(bus.call("echo", "handled")))
        say("waiting")
        say(bus.lock("held").acquire().token)
    """).expect("waiting").await_sleep()
    second = Background(lock.acquire).await_sleep()
    first.signal(signal.SIGUSR1)
    first.expect("handled")
    lock.release()
    assert int(first.hear()) < second.outcome().token


def test_a_leader_leaves_quietly_when_a_handler_closes_the_bus(bus, spawn):
    child = spawn("""
        signal.signal(signal.SIGTERM, lambda *_: bus.close())
        with bus.lead("db") as term:
            say("leading")
            say(term.wait())
    """)
    child.expect("leading").await_sleep().signal(signal.SIGTERM)
    assert child.finish() == ["True"] and bus.lock("db").acquire().previous == "released"


def test_closing_ends_an_iteration(bus):
    listener = bus.listen("news")
    iterations = [Background(list, listener).await_sleep(), Background(list, listener)]
    listener.close()
    assert [each.outcome() for each in iterations] == [[], []]


def test_the_interpreter_ends_with_every_wait_in_progress(bus, spawn, obstacles):
    child = spawn(f"""
        for wait in {list(WAITS.values())} * 2:
            threading.Thread(target=eval, args=(wait, globals()), daemon=True).start()
        def churn():
            while True:
                with bus.lock("busy"):
                    bus.call("echo", cached(time.time()), timeout=3600)
        cached = bus.cached("times")(lambda now: str(now))
        bus.serve("echo", lambda request: request.data, stop=lambda: say("stopped"))
        bus.call("echo")
        for _ in range(3):
            threading.Thread(target=churn, daemon=True).start()
        input()
    """)
    until(lambda: not is_free(bus, "busy"))
    child.proceed()
    assert child.finish() == ["stopped"]


def test_a_finalizer_at_exit_does_not_wait_for_an_ended_thread(spawn):
    child = spawn("""
        class Farewell:
            def __del__(self, write=os.write, Timeout=shmbus.Timeout):
                try:
                    self.listener.post("bye")
                except Timeout:
                    write(1, b"gave up")
        sys.farewell = Farewell()
        sys.farewell.listener = bus.listen("news")
        thread = threading.Thread(target=sys.farewell.listener.receive, daemon=True)
        thread.start()
        say(thread.native_id)
        input()
    """)
    thread_id = child.hear()
    until(lambda: sleeps_in_library(thread_id))
    child.proceed()
    assert child.finish() == ["gave up"]


def test_the_interpreter_ends_though_a_handler_never_does(bus, spawn):
    child = spawn("""
        bus.serve("work", lambda request: say("began") or time.sleep(3600))
        input()
    """)
    calling = Background(lambda: bus.call("work", timeout=60))
    child.expect("began").proceed()
    child.finish()
    with pytest.raises(shmbus.OutcomeUnknown):
        calling.outcome()


def test_closing_amid_use_gives_only_closed(bus):
    def use(own):
        cached = own.cached("numbers")(lambda number: own.call("echo", str(number)))
        listener, store = own.listen("news", lossy=True), own.store()
        for number in range(10**9):
            with own.lock("busy"):
                own.post("news", cached(number))
                store["n"] = listener.receive().data

    bus.serve("echo", lambda request: request.data)
    for _ in range(20):
        own = shmbus.Bus()
        with bus.listen("news", lossy=True) as news:
            users = [Background(use, own) for _ in range(3)]
            news.receive()
        own.close()
        for user in users:
            with pytest.raises(shmbus.Closed):
                user.outcome()
        assert is_free(bus, "busy")


def test_what_is_dropped_gives_back_its_threads_and_descriptors(bus):
    def census():
        gc.collect()
        return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

    before = census()
    own = shmbus.Bus()
    listener = own.listen("news")
    with own.serve("echo", lambda request: request.data), own.lock("index"):
        own.post("news", own.cached("calls")(own.call)("echo", "outlives its bus object"))
    del own
    assert listener.receive(0).data == "outlives its bus object"
    del listener
    assert until(lambda: all(now <= then for now, then in zip(census(), before)))
