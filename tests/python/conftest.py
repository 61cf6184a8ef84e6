"""Each test has a bus of its own, and whatever it starts is ended with it."""

import asyncio
import faulthandler
import inspect
import os
import sys
import tempfile

import pytest

import shmbus
import shmbus.aio
from support import PATIENCE, Child


@pytest.fixture(autouse=True)
def bus_path(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="shmbus-python.", dir="/dev/shm") as folder:
        path = os.path.join(folder, "bus")
        monkeypatch.setenv("SHMBUS", path)
        monkeypatch.setenv("SHMBUS_DIR", folder)
        faulthandler.dump_traceback_later(6 * PATIENCE, exit=True, file=sys.__stderr__)
        yield path
        faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def bus(bus_path):
    with shmbus.Bus() as opened:
        yield opened


@pytest.fixture
def abus(bus_path):
    with shmbus.aio.Bus() as opened:
        yield opened


@pytest.fixture
def spawn(bus_path):
    children = []

    def start(source):
        children.append(Child(source))
        return children[-1]

    yield start
    for child in children:
        child.dispose()


def pytest_pyfunc_call(pyfuncitem):
    """Run async tests."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
    problems = []

    async def run():
        asyncio.get_running_loop().set_exception_handler(lambda _, what: problems.append(what))
        async with asyncio.timeout(2 * PATIENCE):
            await test(**arguments)

    asyncio.run(run())
    assert not problems
    return True
