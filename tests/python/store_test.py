import pytest

import shmbus
from support import RING


def test_it_is_a_mapping_that_outlives_its_writer(bus, spawn):
    spawn('bus.store().update(b="2", a="1", empty="")').finish()
    store = bus.store()
    assert store == {"a": "1", "b": "2", "empty": ""} and list(store) == ["a", "b", "empty"]
    assert (store.pop("empty"), store.pop("empty", None), store.get("c")) == ("", None, None)
    assert (store.setdefault("a", "no"), store.setdefault("c", "3")) == ("1", "3")
    assert store.popitem() == ("a", "1")
    del store["b"]
    with pytest.raises(KeyError):
        del store["b"]
    assert (len(store), "c" in store, list(store.values())) == (1, True, ["3"])
    store.clear()
    assert not store
    with pytest.raises(KeyError):
        store.popitem()


def test_any_bytes_survive_a_trip_through_text(bus):
    text, binary = bus.store(), bus.binary_store()
    binary["raw"] = b"\xff\0ok"
    text["copy \udcff"] = text["raw"]
    assert binary.snapshot() == {"raw": b"\xff\0ok", "copy \udcff": b"\xff\0ok"}


def test_compare_and_set_loses_no_update(bus, spawn):
    children = [spawn("""
        store = bus.store()
        input()
        for _ in range(3000):
            while True:
                value, version = store.versioned("count")
                if store.set("count", str(int(value or 0) + 1), if_version=version):
                    break
    """) for _ in range(3)]
    for child in children:
        child.proceed()
    for child in children:
        child.finish()
    assert bus.store()["count"] == "9000"
    assert not bus.store().delete("count", if_version=1)


def test_changes_come_in_order(bus):
    store = bus.store()
    with store.changes() as changes:
        store["a"] = "1"
        store["a"] = "1"
        store["a"] = "2"
        del store["a"]
        store["b"] = ""
        store.clear()
        seen = [changes.receive(0) for _ in range(5)]
    assert [change[:3] for change in seen] == [
        ("a", None, "1"), ("a", "1", "2"), ("a", "2", None), ("b", None, ""), (None, None, None)]
    assert {change.writer for change in seen} == {bus.client_id}


def test_a_lossy_mirror_starts_again_from_a_snapshot(bus):
    store = bus.store()
    changes = store.changes(lossy=True)
    for number in range(2 * RING):
        store["n"] = str(number)
    with pytest.raises(shmbus.Gap):
        next(changes)
    assert changes.snapshot() == {"n": str(2 * RING - 1)}
    store["n"] = "next"
    assert changes.receive(0).new == "next"


def test_an_unread_stream_of_changes_holds_writers_back(bus):
    store = bus.store()
    with store.changes(), pytest.raises(shmbus.Timeout):
        for number in range(2 * RING):
            store.set("n", str(number), timeout=0)


def test_bad_input_is_named(bus):
    for store, key, value, error, text in [
        (bus.store(), "k", b"", TypeError, "are str, not bytes"),
        (bus.store(), "k", None, TypeError, "are str, not NoneType"),
        (bus.binary_store(), "k", "", TypeError, "are bytes, not str"),
        (bus.store(), 1, "", TypeError, "key must be str"),
        (bus.store(), "a\0", "", ValueError, "NUL"),
        (bus.store(), "k", "x" * ((1 << 20) + 1), ValueError, "1 MiB"),
    ]:
        with pytest.raises(error, match=text):
            store[key] = value
    assert not bus.store()
