"""Subjects for which one operation is a whole job of `size` units, on shmbus.aio.Bus."""

import asyncio

import shmbus.aio
from harness import on_loop, peer


def repeating(job):
    async def run(count):
        for _ in range(count):
            await job()

    return on_loop(run)


async def hold(lock):
    async with lock:
        await asyncio.sleep(0)


def waiters(size):
    with shmbus.aio.Bus() as bus:
        yield from repeating(lambda: asyncio.gather(*(hold(bus.lock("l")) for _ in range(size))))


def cancels(size):
    async def job():
        async with bus.lock("l"):
            tasks = [asyncio.create_task(hold(bus.lock("l"))) for _ in range(size)]
            await asyncio.sleep(0)
            for task in reversed(tasks):
                task.cancel()
            await asyncio.wait(tasks)

    with shmbus.aio.Bus() as bus:
        yield from repeating(job)


def channels(size):
    async def echo(name):
        with bus.listen(name) as listener:
            await bus.post(name, name)
            assert (await listener.receive()).data == name

    with shmbus.aio.Bus() as bus:
        yield from repeating(lambda: asyncio.gather(*(echo(str(i)) for i in range(size))))


def calls(size):
    async def serve():
        await bus.serve("echo", lambda request: request.data).wait()

    with shmbus.aio.Bus() as bus, peer(lambda: asyncio.run(serve())):
        yield from repeating(lambda: asyncio.gather(*(bus.call("echo", "x") for _ in range(size))))


def keys(size):
    async def job():
        for number in range(size):
            await store.set(str(number), "value")
        for key in store:
            await store.delete(key)

    with shmbus.aio.Bus() as bus:
        store = bus.store()
        yield from repeating(job)


def loads(size):
    async def load(number):
        await asyncio.sleep(0)
        return number

    async def job():
        await asyncio.gather(*map(cached, range(size)))
        cached.invalidate_all()

    with shmbus.aio.Bus() as bus:
        cached = bus.cached("numbers")(load)
        yield from repeating(job)
