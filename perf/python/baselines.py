"""What a program would use without shmbus."""

import asyncio
import functools
import multiprocessing
import os
import socket

import filelock

import awaiting
import blocking
from harness import on_loop, peer


def lock_path():
    return os.path.join(os.environ["SHMBUS_DIR"], "filelock")


def file_lock():
    yield blocking.holding(filelock.FileLock(lock_path()))


def new_file_lock():
    def run(count):
        path = lock_path()
        for _ in range(count):
            with filelock.FileLock(path):
                pass

    yield run


def pipe_stream(size):
    def send():
        data = bytes(size)
        while True:
            for _ in range(far.recv()):
                far.send_bytes(data)

    def run(count):
        near.send(count)
        for _ in range(count):
            near.recv_bytes()

    near, far = multiprocessing.Pipe()
    with near, far, peer(send):
        yield run


def pipe_round_trip():
    def echo():
        while True:
            far.send_bytes(far.recv_bytes())

    def run(count):
        data = bytes(64)
        for _ in range(count):
            near.send_bytes(data)
            near.recv_bytes()

    near, far = multiprocessing.Pipe()
    with near, far, peer(echo):
        yield run


def manager_dict(use):
    with multiprocessing.Manager() as manager:
        yield use(manager.dict())


def lru_cache():
    yield blocking.hitting(functools.lru_cache(blocking.load_user), "ada")


def asyncio_lock(tasks):
    yield from awaiting.holding(asyncio.Lock(), tasks)


def asyncio_round_trip():
    async def echo():
        reader, writer = await asyncio.open_unix_connection(sock=far)
        while True:
            writer.write(await reader.readexactly(64))

    async def run(count):
        reader, writer = await asyncio.open_unix_connection(sock=near.dup())
        for _ in range(count):
            writer.write(bytes(64))
            await reader.readexactly(64)
        writer.close()
        await writer.wait_closed()

    near, far = socket.socketpair()
    with near, far, peer(lambda: asyncio.run(echo())):
        yield from on_loop(run)
