import pickle
import subprocess
import threading

import pytest

import shmbus
from support import PATIENCE, Background, is_free

STALLS = """
    def stall(request):
        say("began")
        input()
    bus.serve("work", stall, start=lambda grant: say("serving")).wait()
"""


def test_a_call_to_another_process_keeps_its_types(bus, spawn):
    spawn('bus.serve("echo", lambda request: request.data).wait()')
    for data in "text", b"bytes", "", shmbus.Clone(b"\xff"), bytes(1 << 20):
        reply = bus.call("echo", data, timeout=PATIENCE)
        assert (reply, type(reply)) == (data, type(data))


def test_a_term_runs_start_then_requests_then_stop(bus):
    steps = []

    def handle(request):
        steps.append((request.key, request.client, request.token, request.attempt))
        assert 0 < request.time_left() <= PATIENCE

    with bus.serve("work", handle, start=steps.append, stop=lambda: steps.append("stop")):
        assert bus.call("work", key="k", timeout=PATIENCE) == ""
    assert steps[1:] == [("k", bus.client_id, steps[0].token, 1), "stop"]
    assert is_free(bus, "work")


def test_a_handlers_errors_reach_the_caller(bus, caplog):
    def handle(request):
        if request.data == "chosen":
            raise shmbus.RemoteError("no such user", 404)
        return 42 if request.data == "wrong type" else {}["key"]

    bus.serve("work", handle)
    with pytest.raises(shmbus.RemoteError, match="no such user") as error:
        bus.call("work", "chosen")
    assert pickle.loads(pickle.dumps(error.value)).status == 404 and not caplog.records
    with pytest.raises(shmbus.RemoteError, match="KeyError: 'key'"):
        bus.call("work")
    with pytest.raises(shmbus.RemoteError, match="bytes-like, not int"):
        bus.call("work", "wrong type")
    assert [record.exc_info[0] for record in caplog.records] == [KeyError, TypeError]


def test_a_handler_can_ask_for_a_retry(bus):
    def handle(request):
        if request.attempt == 1:
            raise shmbus.Retry
        return str(request.attempt)

    bus.serve("work", handle)
    assert bus.call("work", timeout=PATIENCE) == "2"


def test_a_timeout_tells_why_the_start_failed(bus):
    failed = threading.Semaphore(0)

    def start(grant):
        failed.release()
        raise OSError("no disk")

    bus.serve("work", print, start=start)
    assert failed.acquire(timeout=PATIENCE) and failed.acquire(timeout=PATIENCE)
    with pytest.raises(shmbus.Timeout, match="no disk") as error:
        bus.call("work", timeout=0.05)
    assert not error.value.may_have_run


@pytest.mark.parametrize("idempotent", [True, False])
def test_only_an_idempotent_call_outlives_its_leader(bus, spawn, idempotent):
    first = spawn(STALLS).expect("serving")
    bus.serve("work", lambda request: "successor")
    calling = Background(lambda: bus.call("work", idempotent=idempotent, timeout=PATIENCE))
    first.expect("began").kill()
    if idempotent:
        assert calling.outcome() == "successor"
    else:
        error = calling.exception(PATIENCE)
        assert isinstance(error, shmbus.OutcomeUnknown) and error.may_have_run


def test_threads_call_and_are_served_side_by_side(bus):
    together = threading.Barrier(4, timeout=PATIENCE)
    bus.serve("work", lambda request: str(together.wait()), workers=4)
    calls = [Background(lambda: bus.call("work", timeout=PATIENCE)) for _ in range(4)]
    assert sorted(call.outcome() for call in calls) == list("0123")


def test_a_handlers_thread_is_like_any_other(bus):
    local = threading.local()

    def handle(request):
        local.calls = getattr(local, "calls", 0) + 1
        mask = subprocess.check_output(["grep", "SigBlk", "/proc/self/status"]).split()[1]
        return f"{local.calls} {int(mask, 16)}"

    bus.serve("work", handle, workers=1)
    assert [bus.call("work") for _ in range(2)] == ["1 0", "2 0"]


def test_resigning_begins_a_new_term(bus):
    terms = threading.Semaphore(0)
    server = bus.serve("work", lambda request: str(request.token), start=lambda _: terms.release())
    first = int(bus.call("work"))
    server.resign()
    assert terms.acquire(timeout=PATIENCE) and terms.acquire(timeout=PATIENCE)
    assert int(bus.call("work")) > first


@pytest.mark.parametrize("what", ["server", "bus"])
def test_a_handler_can_close_what_it_runs_on(bus, what):
    own = shmbus.Bus()
    server = own.serve("work", lambda request: (server if what == "server" else own).close())
    assert bus.call("work") == ""
    assert server.wait(PATIENCE) and is_free(bus, "work")
    own.close()


def test_bad_input_is_named(bus):
    async def handle(request):
        pass

    with pytest.raises(TypeError, match="shmbus.aio"):
        bus.serve("work", handle)
    with pytest.raises(ValueError, match="workers"):
        bus.serve("work", print, workers=0)
    for timeout in 0, None:
        with pytest.raises(ValueError, match="must be positive"):
            bus.call("work", timeout=timeout)
