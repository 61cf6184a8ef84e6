"""The subjects that use shmbus.aio.Bus."""

import asyncio

import shmbus.aio
from blocking import load_user, streaming
from harness import on_loop, peer


def holding(lock, tasks):
    async def hold(count):
        for _ in range(count):
            async with lock:
                if tasks > 1:
                    await asyncio.sleep(0)

    async def run(count):
        await asyncio.gather(*(hold(len(range(task, count, tasks))) for task in range(tasks)))

    return on_loop(run)


def lock(tasks):
    with shmbus.aio.Bus() as bus:
        yield from holding(bus.lock("lock"), tasks)


def stream():
    async def run(count):
        other.post("orders", str(count))
        for _ in range(count):
            await listener.receive()

    with shmbus.aio.Bus() as bus, shmbus.Bus() as other:
        listener = bus.listen("stream")
        with streaming(other, 64):
            asyncio.run(listener.receive())
            yield from on_loop(run)


def post():
    async def run(count):
        data = bytes(64)
        for _ in range(count):
            await sender.post(data)

    with shmbus.aio.Bus() as bus, bus.sender("news") as sender, bus.listen("news", lossy=True):
        yield from on_loop(run)


def call(tasks):
    async def serve():
        await bus.serve("echo", lambda request: request.data).wait()

    async def call_often(count):
        data = bytes(64)
        for _ in range(count):
            await bus.call("echo", data)

    async def run(count):
        await asyncio.gather(
            *(call_often(len(range(task, count, tasks))) for task in range(tasks)))

    with shmbus.aio.Bus() as bus, peer(lambda: asyncio.run(serve())):
        yield from on_loop(run)


def cache_hit():
    async def load(name):
        return load_user(name)

    async def run(count):
        for _ in range(count):
            await user("ada")

    with shmbus.aio.Bus() as bus:
        user = bus.cached("users")(load)
        yield from on_loop(run)
