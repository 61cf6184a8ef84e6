import asyncio
import datetime
import enum
import inspect
import itertools
import threading
import uuid

import pytest

from support import PATIENCE, Background, until

READER = """
    @bus.cached("users")
    def user(name):
        return bus.store()[name]
    while True:
        say(user(input() or "ada"), user.counters().misses)
"""


def counting(bus, **options):
    """A cached function whose result says which load it came from."""
    loads = itertools.count(1)
    return bus.cached("users", **options)(lambda name, page=1: (name, next(loads)))


def ask(child):
    child.proceed()
    return child.hear()


def test_an_invalidation_reaches_every_process_before_it_returns(bus, spawn):
    store, users = bus.store(), bus.invalidator("users")
    readers = [spawn(READER) for _ in range(2)]
    for version in range(1, 50):
        store["ada"] = f"v{version}"
        users.invalidate("ada")
        for reader in readers * 2:
            assert ask(reader) == f"v{version} {version}"


def test_a_writer_that_dies_in_a_change_leaves_nothing_stale(bus, spawn):
    store = bus.store()
    store["ada"] = "old"
    user = bus.cached("users")(lambda name: store[name])
    writer = spawn("""
        with bus.invalidator("users").changing("ada"):
            say("began")
            input()
            bus.store()["ada"] = "new"
            os.kill(os.getpid(), signal.SIGKILL)
    """).expect("began")
    assert user("ada") == "old"
    writer.proceed()
    writer.finish(-9)
    assert user("ada") == "new"


def test_a_process_that_ends_normally_flushes_nobody(bus, spawn):
    user = counting(bus)
    user("ada")
    spawn("""
        user = bus.cached("users")(lambda name: name)
        bus.serve("work", lambda request: user("ada"))
        bus.call("work")
    """).finish()
    # Opening it looks for the dead.
    bus.invalidator("users")
    assert user("ada") == ("ada", 1)


def test_a_load_that_an_invalidation_overtakes_is_not_kept(bus):
    versions = iter(["old", "new"])

    @bus.cached("users")
    def user(name):
        version = next(versions)
        if version == "old":
            user.invalidate(name)
        return version

    assert [user("ada") for _ in range(3)] == ["old", "new", "new"]
    assert user.counters().discards == 1


def test_every_spelling_of_the_arguments_is_one_key(bus):
    user = counting(bus)
    assert user("ada") == user("ada", 1) == user(page=1, name="ada") == ("ada", 1)
    user.invalidate(name="ada")
    assert user("ada", 1) == ("ada", 2)
    bus.invalidator("users").invalidate("ada", 1)
    assert user("ada") == ("ada", 3)


def test_different_arguments_are_different_keys(bus):
    identity = bus.cached("identity")(lambda value: value)
    values = [1, "1", b"1", 1.5, None, "None", (1,), ("1", 2), "1,2", {1}, {1: 2}, ((1, 2),), "",
              uuid.UUID(int=1), datetime.date(2000, 1, 1), "2000-01-01", "\udcff"]
    assert [identity(value) for value in values * 2] == values * 2
    assert identity.counters().hits == len(values)


def test_keys_do_not_depend_on_the_process(bus, spawn):
    loads = itertools.count(1)
    search = bus.cached("search")(lambda words, order, **filters: next(loads))
    order = enum.Enum("Order", "UP")
    assert search(set("abcdefgh"), order.UP, a=1, b=2) == 1
    spawn("""
        import enum
        bus.invalidator("search").invalidate(
            set("hgfedcba"), enum.Enum("Order", "UP").UP, {"b": 2, "a": 1})
    """).finish()
    assert search(set("abcdefgh"), order.UP, a=1, b=2) == 2


def test_a_method_needs_a_key_function(bus):
    class Users:
        @bus.cached("users", key=lambda self, name: name)
        def find(self, name):
            return [name]

        @bus.cached("others")
        def unkeyed(self):
            pass

    Users().find("ada").append("a change to one copy")
    assert Users().find("ada") == ["ada"] and Users.find.counters().hits == 1
    with pytest.raises(TypeError, match="Users cannot be part of a cache key"):
        Users().unkeyed()


def test_tags_and_everything(bus):
    user = counting(bus, tags=lambda result: [result[0][0]])
    names = ["ada", "alan", "bob"]
    assert [user(name)[1] for name in names] == [1, 2, 3]
    user.invalidate_tag("a")
    assert [user(name)[1] for name in names] == [4, 5, 3]
    with user.changing_tag("b"):
        assert [user("bob")[1] for _ in range(2)] == [6, 7]
    user.invalidate_all()
    with user.changing_all():
        assert user("ada")[1] == 8
    assert user("ada")[1] == user("ada")[1] == 9


def test_values_expire_and_are_evicted(bus):
    brief = counting(bus, expiry=0.01)
    assert until(lambda: brief("ada")[1] > 1)
    small = bus.cached("small", max_bytes=100_000)(lambda number: bytes(1000))
    for number in range(1000):
        small(number)
    assert small.counters().bytes <= 100_000


def test_none_is_cached_and_an_exception_is_not(bus):
    outcomes = [None, 1]
    get = bus.cached("users")(lambda: outcomes.pop() and 1 / 0)
    with pytest.raises(ZeroDivisionError):
        get()
    assert get() is get() is None


def test_threads_that_miss_together_share_one_load(bus):
    loads, may_end = [], threading.Event()

    @bus.cached("users")
    def user(name):
        loads.append(name)
        return may_end.wait(PATIENCE)

    first = Background(user, "ada")
    until(lambda: loads)
    others = [Background(user, "ada") for _ in range(3)]
    until(lambda: user.counters().misses == 4)
    may_end.set()
    assert all(thread.outcome() for thread in [first, *others]) and loads == ["ada"]


@pytest.mark.parametrize("upset, results", [
    ("nothing", [1, 1, 1]), ("invalidate", [1, 2, 2]), ("cancel loader", [None, 2, 2]),
    ("cancel waiter", [1, None, 1]),
])
async def test_tasks_share_a_load_only_while_it_is_current(abus, upset, results):
    loads, may_end = itertools.count(1), asyncio.Event()

    @abus.cached("users")
    async def user(name):
        load = next(loads)
        await may_end.wait()
        return load

    tasks = [asyncio.create_task(user("ada")) for _ in range(3)]
    await asyncio.sleep(0)
    if upset == "invalidate":
        user.invalidate("ada")
    elif upset != "nothing":
        tasks[results.index(None)].cancel()
    may_end.set()
    await asyncio.wait(tasks)
    assert [None if task.cancelled() else task.result() for task in tasks] == results
    assert inspect.iscoroutinefunction(user)


def test_bad_input_is_named(bus):
    with pytest.raises(TypeError, match="needs a name"):
        bus.cached(print)
    with pytest.raises(ValueError, match="positive"):
        counting(bus, expiry=0)
    with pytest.raises(TypeError, match="several str"):
        counting(bus, tags=lambda result: "team")("ada")
    with pytest.raises(TypeError, match="by position"):
        bus.invalidator("users").invalidate(name="ada")
    with pytest.raises(TypeError, match="pickle"):
        bus.cached("locks")(lambda: threading.Lock())()
