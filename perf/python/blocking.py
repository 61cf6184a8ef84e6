"""The subjects that use shmbus.Bus."""

import os

import shmbus
from harness import peer


def holding(lock):
    def run(count):
        for _ in range(count):
            with lock:
                pass
    return run


def lock():
    with shmbus.Bus() as bus:
        yield holding(bus.lock("lock"))


def contended_lock():
    def run(count):
        lock = bus.lock("lock")
        for _ in range(count):
            with lock:
                # So that the two alternate even on one core.
                os.sched_yield()

    with shmbus.Bus() as bus, peer(lambda: run(10**12)):
        yield run


def new_lock():
    def run(count):
        for _ in range(count):
            with bus.lock("lock"):
                pass

    with shmbus.Bus() as bus:
        yield run


def streaming(bus, size):
    """A peer that posts as many messages as it is asked to."""
    def post():
        data, orders, sender = bytes(size), bus.listen("orders"), bus.sender("stream")
        sender.post("ready")
        for order in orders:
            for _ in range(int(order.data)):
                sender.post(data)

    return peer(post)


def stream(size):
    def run(count):
        bus.post("orders", str(count))
        for _ in zip(range(count), listener):
            pass

    with shmbus.Bus() as bus, bus.listen("stream") as listener, streaming(bus, size):
        listener.receive()
        yield run


def round_trip():
    def echo():
        channel = bus.listen("echo")
        channel.post("ready")
        for message in channel:
            channel.post(message.data)

    def run(count):
        data = bytes(64)
        for _ in range(count):
            channel.post(data)
            channel.receive()

    with shmbus.Bus() as bus, bus.listen("echo") as channel, peer(echo):
        channel.receive()
        yield run


def call():
    def run(count):
        data = bytes(64)
        for _ in range(count):
            bus.call("echo", data)

    with shmbus.Bus() as bus, peer(lambda: bus.serve("echo", lambda request: request.data).wait()):
        yield run


def getting(mapping):
    def run(count):
        for _ in range(count):
            mapping["key"]

    mapping["key"] = "x" * 64
    return run


def setting(mapping):
    def run(count):
        # Two in turn, since setting the value that a key has does nothing.
        values = "x" * 64, "y" * 64
        for number in range(count):
            mapping["key"] = values[number & 1]
    return run


def store(use):
    with shmbus.Bus() as bus:
        yield use(bus.store())


def load_user(name):
    return {"name": name, "team": "core", "logins": 42}


def hitting(function, argument):
    def run(count):
        for _ in range(count):
            function(argument)
    return run


def cache_hit(argument):
    with shmbus.Bus() as bus:
        yield hitting(bus.cached("users")(load_user), argument)


def cache_miss():
    def run(count):
        for _ in range(count):
            user.invalidate("ada")
            user("ada")

    with shmbus.Bus() as bus:
        user = bus.cached("users")(load_user)
        yield run
