import asyncio
import itertools
import random
import signal

import pytest

import shmbus
import shmbus.aio
from support import PATIENCE, RING, fill, is_free


async def started(awaitable):
    """Its task, which has run up to its first wait."""
    task = asyncio.ensure_future(awaitable)
    await asyncio.sleep(0)
    return task


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_a_stream_from_another_process_is_whole_and_in_order(abus, spawn):
    async with abus.listen("news") as listener:
        spawn(f"""
            for number in range({3 * RING}):
                bus.post("news", str(number))
            bus.post("news", b"end")
        """)
        numbers = itertools.count()
        async for message in listener:
            if message.data == b"end":
                break
            assert message.data == str(next(numbers))
    assert next(numbers) == 3 * RING


async def test_an_unread_listener_holds_senders_back_and_blocks_nothing_else(abus, bus):
    listener = abus.listen("news")
    with pytest.raises(shmbus.Timeout):
        await listener.receive(0.001)
    count = fill(bus, "news")
    with pytest.raises(shmbus.Timeout):
        await abus.post("news", "late", timeout=0.01)
    await cancel(await started(abus.post("news", "cancelled")))
    posting = await started(abus.sender("news").post("last"))
    async with abus.lead("db"):
        assert not posting.done()
    assert [(await listener.receive()).data for _ in range(count + 1)][-2:] == [
        str(count - 1), "last"]


async def test_a_cancelled_receive_loses_no_message(abus, bus):
    listener = abus.listen("news")
    for turns in range(4):
        receiving = await started(listener.receive())
        bus.post("news", str(turns))
        for _ in range(turns):
            await asyncio.sleep(0)
        receiving.cancel()
        await asyncio.wait([receiving])
        message = await listener.receive(0) if receiving.cancelled() else receiving.result()
        assert message.data == str(turns)


async def test_a_flooded_listener_lets_other_tasks_run(abus, bus):
    listener = abus.listen("news")
    count = fill(bus, "news")
    other = asyncio.create_task(asyncio.sleep(0))
    for _ in range(count):
        await listener.receive()
    assert other.done()


async def test_a_gap_is_raised(abus):
    listener = abus.listen("news", lossy=True)
    for _ in range(2 * RING):
        await abus.post("news", "x")
    with pytest.raises(shmbus.Gap):
        await anext(listener)
    await abus.post("news", "x")
    assert (await anext(listener)).data == "x"


async def test_tasks_take_a_lock_in_order_after_a_death(abus, spawn):
    child = spawn('bus.lock("index").acquire(); say("holding"); input()').expect("holding")
    lock, steps = abus.lock("index"), []

    async def work(number):
        async with lock as grant:
            steps.append((number, grant.previous))
            await asyncio.sleep(0)
            steps.append(number)

    with pytest.raises(shmbus.Timeout, match=str(child.pid)):
        await abus.lock("index", timeout=0.01).acquire()
    with pytest.raises(shmbus.Timeout):
        await abus.lock("index", timeout=0).acquire()
    tasks = [await started(work(number)) for number in range(3)]
    child.kill()
    await asyncio.gather(*tasks)
    assert steps == [(0, "died"), 0, (1, "released"), 1, (2, "released"), 2]


@pytest.mark.parametrize("kind", ["lock", "lead"])
@pytest.mark.parametrize("turns", [None, 0, 1, 2, 3, 4])
async def test_a_cancel_at_any_moment_leaves_the_lock_free(abus, bus, kind, turns):
    async def hold():
        async with getattr(abus, kind)("index"):
            await asyncio.Future()

    with bus.lock("index"):
        task = await started(hold())
        if turns is None:
            await cancel(task)
    if turns is not None:
        for _ in range(turns):
            await asyncio.sleep(0)
        await cancel(task)
    assert is_free(bus, "index")


async def test_failed_waits_use_up_no_handles_while_their_exceptions_live(abus, bus):
    lock = abus.lock("lock", timeout=0)
    failures = []
    with bus.lock("lock"):
        for _ in range(17_000):
            with pytest.raises(shmbus.Timeout) as failure:
                await lock.acquire()
            failures.append(failure)
    async with lock:
        assert len(failures) == 17_000


async def test_random_cancels_never_admit_two_holders(abus, bus):
    lock, inside, overlaps = abus.lock("index"), set(), []

    async def work():
        async with lock:
            overlaps.append(len(inside))
            inside.add(asyncio.current_task())
            try:
                await asyncio.sleep(0)
            finally:
                inside.remove(asyncio.current_task())

    tasks = [asyncio.create_task(work()) for _ in range(500)]
    for task in random.Random(1).sample(tasks, 300):
        await asyncio.sleep(0)
        task.cancel()
    await asyncio.wait(tasks)
    assert len(overlaps) >= 200 and not any(overlaps) and is_free(bus, "index")


async def test_a_lock_under_wait_for_and_misuse(abus, bus):
    lock = abus.lock("index")
    await asyncio.wait_for(lock.acquire(), PATIENCE)
    lock.release()
    with pytest.raises(shmbus.Error, match="not held"):
        lock.release()
    with pytest.raises(shmbus.Stolen):
        async with lock:
            with pytest.raises(shmbus.Error, match="already"):
                await lock.acquire()
            bus.lock("index", steal=True).acquire()


async def test_a_follower_sees_a_term_until_it_is_stolen(abus, bus):
    leaders = abus.follow("db")
    following = await started(anext(leaders))
    with pytest.raises(shmbus.Stolen):
        async with abus.lead("db", "here") as term:
            assert (await following).value == "here" and not await term.wait(0.001)
            waiting, following = await started(term.wait()), await started(anext(leaders))
            bus.lock("db", steal=True).acquire()
            assert await waiting and await following is None


async def test_resigning_ends_a_wait(abus):
    async with abus.lead("db") as term:
        waiting = await started(term.wait())
        term.resign()
        assert await waiting and abus.leader("db") is None


async def test_calls_run_side_by_side_within_a_term(abus):
    together, steps = asyncio.Barrier(300), []

    async def handle(request):
        await together.wait()
        return request.data * 2

    async def stop():
        steps.append("stop")

    async with abus.serve("double", handle, start=lambda grant: steps.append("start"), stop=stop):
        calls = [abus.call("double", f"{number},", timeout=PATIENCE) for number in range(300)]
        assert await asyncio.gather(*calls) == [f"{number}," * 2 for number in range(300)]
    assert steps == ["start", "stop"] and abus.leader("double") is None


async def test_a_calls_errors_are_raised(abus, spawn):
    async def fail(request):
        raise KeyError("key")

    abus.serve("fails", fail)
    with pytest.raises(shmbus.RemoteError, match="KeyError"):
        await abus.call("fails")
    with pytest.raises(shmbus.Timeout) as error:
        await abus.call("nobody", timeout=0.01)
    assert not error.value.may_have_run
    spawn('bus.serve("dies", lambda request: os._exit(0)).wait()')
    with pytest.raises(shmbus.OutcomeUnknown):
        await abus.call("dies", timeout=PATIENCE)


async def test_a_failed_start_is_tried_again(abus):
    divisors = iter([0, 1])
    abus.serve("work", lambda request: "served", start=lambda grant: 1 / next(divisors))
    assert await abus.call("work", timeout=PATIENCE) == "served"


async def test_a_cancelled_calls_reply_goes_to_nobody_else(abus):
    abus.serve("echo", lambda request: request.data)
    await cancel(await started(abus.call("echo", "cancelled", order="one by one")))
    assert await abus.call("echo", "wanted", order="one by one") == "wanted"


@pytest.mark.parametrize("is_abrupt", [False, True])
async def test_a_term_outlasts_its_handlers(abus, bus, is_abrupt):
    began, may_end, steps = asyncio.Event(), asyncio.Event(), []

    async def handle(request):
        began.set()
        try:
            await may_end.wait()
        finally:
            await asyncio.sleep(0.001)
            steps.append(is_free(bus, "work"))

    own = shmbus.aio.Bus()
    server = own.serve("work", handle, stop=lambda: steps.append("stop"))
    calling = await started(abus.call("work", timeout=PATIENCE))
    await began.wait()
    if is_abrupt:
        own.close()
        with pytest.raises(shmbus.OutcomeUnknown):
            await calling
    else:
        closing = await started(own.aclose())
        may_end.set()
        assert await calling == ""
        await closing
    await server.wait()
    assert steps == [False, "stop"] and is_free(bus, "work")


async def test_an_idempotent_call_outlives_a_cancelled_server(abus):
    own = shmbus.aio.Bus()

    async def close_and_stall(request):
        abus.serve("work", lambda request: "successor")
        own.close()
        await asyncio.Future()

    own.serve("work", close_and_stall)
    assert await abus.call("work", idempotent=True, timeout=PATIENCE) == "successor"


async def test_the_store_and_its_changes(abus):
    store = abus.store()
    changes = store.changes()
    receiving = await started(anext(changes))
    assert await store.set("a", "1") and not await store.set("a", "2", if_version=0)
    assert (await receiving)[:3] == ("a", None, "1") and store == changes.snapshot() == {"a": "1"}
    assert abus.binary_store()["a"] == b"1" and await store.delete("a")
    await store.set("b", "2")
    await store.clear()
    assert [(await anext(changes)).key for _ in range(3)] == ["a", "b", None]


@pytest.mark.parametrize("from_thread", [False, True])
async def test_closing_the_bus_ends_every_wait(abus, bus, from_thread):
    listener = bus.listen("full")
    fill(bus, "full")
    with listener, bus.lock("held"):
        tasks = [await started(wait) for wait in (
            abus.listen("quiet").receive(), abus.post("full", "x"), abus.lock("held").acquire(),
            abus.lead("held").__aenter__(), abus.follow("nobody").receive(), abus.call("nobody"),
            abus.store().changes().receive())]
        await asyncio.to_thread(abus.close) if from_thread else abus.close()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [shmbus.Closed] * len(tasks)


async def test_closing_a_listener_ends_its_iteration(abus):
    listener = abus.listen("news")
    receiving = await started(anext(listener, "ended"))
    await asyncio.to_thread(listener.close)
    assert await receiving == "ended"


async def test_a_second_running_loop_is_refused(abus):
    async with abus.lead("db"):
        with pytest.raises(RuntimeError, match="another event loop"):
            await asyncio.to_thread(asyncio.run, abus.call("work"))


def test_a_server_ends_with_its_loop_and_the_bus_goes_on(abus, bus):
    async def serve_and_call():
        abus.serve("work", lambda request: "served")
        return await abus.call("work")

    for _ in range(2):
        assert asyncio.run(serve_and_call()) == "served" and is_free(bus, "work")


def test_a_close_ends_a_server_whose_loop_has_stopped(abus, bus):
    async def serve_and_call():
        abus.serve("work", lambda request: "served")
        return await abus.call("work")

    with asyncio.Runner() as runner:
        assert runner.run(serve_and_call()) == "served"
        abus.close()
        assert is_free(bus, "work")


def test_ctrl_c_unwinds_a_program(bus, spawn):
    child = spawn("""
        import shmbus.aio
        async def main():
            async with shmbus.aio.Bus() as abus, abus.lead("db") as term:
                abus.serve("work", print, start=lambda grant: say("up"), stop=lambda: say("down"))
                await term.wait()
        try:
            asyncio.run(main())
        except KeyboardInterrupt:
            say("interrupted")
    """)
    child.expect("up").signal(signal.SIGINT)
    assert child.finish() == ["down", "interrupted"]
    assert bus.lock("db").acquire().previous == "released"
