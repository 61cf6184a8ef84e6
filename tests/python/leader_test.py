import os

import pytest

import shmbus
from support import PATIENCE, Background, is_free


def test_leadership_goes_round_by_sigkill(bus, spawn):
    leaders = bus.follow("db")
    children = [spawn("""
        with bus.lead("db", f"pid {os.getpid()}") as term:
            say(term.grant.previous)
            term.wait()
    """) for _ in range(3)]
    candidates = {child.pid: child for child in children}
    last_token = 0
    for previous in "none", "died", "died":
        leader = next(filter(None, leaders))
        assert leader == bus.leader("db") and leader.value == f"pid {leader.pid}"
        assert leader.token > last_token
        last_token = leader.token
        candidates.pop(leader.pid).expect(previous).kill()
    assert leaders.receive(PATIENCE) is None and bus.leader("db") is None


def test_a_leader_can_get_ready_before_it_announces(bus):
    with bus.lead("db", None) as term:
        assert bus.leader("db") is None and not is_free(bus, "db")
        term.announce(b"\xff")
        assert bus.leader("db") == (b"\xff", term.grant.token, bus.client_id, os.getpid())
        assert not term.wait(0) and not term.wait(0.01)
        with pytest.raises(shmbus.Timeout), bus.lead("db", timeout=0.01):
            pass
    assert bus.leader("db") is None and term.wait()


def test_another_thread_announces_and_resigns_during_a_wait(bus):
    candidate = bus.lead("db", "first")
    for _ in range(2):
        with candidate as term:
            waiting = Background(term.wait).await_sleep()
            assert not term.wait(0) and not term.wait(0.3)
            term.announce("second")
            assert bus.leader("db").value == "second"
            term.resign()
            assert waiting.outcome() and is_free(bus, "db")


def test_a_theft_ends_the_wait_and_is_raised(bus):
    with pytest.raises(shmbus.Stolen), bus.lead("db") as term:
        waiting = Background(term.wait).await_sleep()
        bus.lock("db", steal=True).acquire()
        assert waiting.outcome()


def test_a_failed_announcement_gives_the_term_up(bus):
    with pytest.raises(ValueError, match="4096"), bus.lead("db", "x" * 5000):
        pass
    assert is_free(bus, "db")
