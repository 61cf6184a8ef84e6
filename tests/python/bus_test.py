import errno
import os
import stat
from pathlib import Path

import pytest

import shmbus


def test_a_bus_is_created_as_asked_and_lasts_until_destroyed(bus_path):
    with pytest.raises(shmbus.Error) as error:
        shmbus.Bus(create=False)
    assert error.value.errno == errno.ENOENT
    with shmbus.Bus(Path(bus_path), mode=0o640), pytest.raises(shmbus.Error, match="in use"):
        shmbus.destroy()
    assert stat.S_IMODE(os.stat(bus_path).st_mode) == 0o640
    shmbus.destroy(bus_path)
    assert not os.path.exists(bus_path)


def test_named_buses_are_apart(bus):
    with shmbus.Bus("other") as other, other.lock("index"), bus.lock("index", timeout=0):
        other.store()["key"] = "value"
        assert not bus.store()


def test_errors_name_a_client_by_its_label(bus):
    with shmbus.Bus(label="indexer") as other, other.lock("index"):
        with pytest.raises(shmbus.Timeout, match="indexer"):
            bus.lock("index", timeout=0).acquire()


def test_more_names_than_a_bus_has_channels_can_be_posted_to(bus):
    listener = bus.listen("0")
    for number in [*range(17000), 0]:
        bus.post(str(number), "x")
    assert listener.receive(0).data == listener.receive(0).data == "x"
