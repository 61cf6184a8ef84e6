import math
import os

import pytest

import shmbus
from support import PATIENCE, RING, Background, fill


@pytest.mark.parametrize("data", [
    "", "prix: 42 €", "nul\0inside", b"", b"valid utf-8", b"\xff\x00", shmbus.Clone(b"\xff\x0f"),
], ids=repr)
def test_data_keeps_its_type(bus, data):
    listener = bus.listen("news")
    bus.post("news", data)
    message = listener.receive(0)
    assert (message.data, type(message.data), message.sender) == (data, type(data), bus.client_id)


def test_buffers_of_any_size_arrive_as_bytes(bus):
    listener = bus.listen("news")
    largest = os.urandom(16 << 20)
    for data in bytearray(b"abc"), memoryview(b"abcdef")[2:], largest:
        bus.post("news", data)
        assert listener.receive(0).data == bytes(data)


def test_a_stream_from_another_process_is_whole_and_in_order(bus, spawn):
    listener = bus.listen("news")
    child = spawn(f"""
        with bus.sender("news") as sender:
            for number in range({3 * RING}):
                sender.post(str(number))
    """)
    messages = [message for _, message in zip(range(3 * RING), listener)]
    assert [message.data for message in messages] == list(map(str, range(3 * RING)))
    assert messages[-1].sequence - messages[0].sequence == 3 * RING - 1
    child.finish()


def test_senders_hold_nobody_back(bus):
    idle = bus.sender("news")
    for _ in range(2 * RING):
        bus.post("news", "x", timeout=0)
    assert not hasattr(idle, "receive")


def test_a_full_channel_names_its_listener_and_waits_for_it(bus):
    listener = bus.listen("news")
    count = fill(bus, "news")
    with pytest.raises(TimeoutError, match=str(os.getpid())):
        bus.post("news", "late", timeout=0.01)
    posting = Background(bus.post, "news", "last").await_sleep()
    assert [listener.receive(PATIENCE).data for _ in range(count + 1)][-2:] == [
        str(count - 1), "last"]
    posting.outcome()


def test_a_listener_that_is_dropped_holds_nobody_back(bus):
    listener = bus.listen("news")
    fill(bus, "news")
    del listener
    bus.post("news", "fits", timeout=0)


@pytest.mark.parametrize("lossy, overrun", [(True, False), (False, True)])
def test_a_gap_is_raised_and_the_stream_goes_on(bus, lossy, overrun):
    listener = bus.listen("news", lossy=lossy)
    sender = bus.sender("news", overrun=overrun)
    for number in range(2 * RING):
        sender.post(str(number), timeout=0)
    with pytest.raises(shmbus.Gap) as gap:
        next(listener)
    sender.post(str(2 * RING))
    assert int(next(listener).data) == gap.value.lost > 0


def test_a_listener_posts_while_other_threads_wait_on_it(bus):
    mine, other = bus.listen("news"), bus.listen("news")
    receivers = [Background(mine.receive).await_sleep() for _ in range(4)]
    for _ in range(50):
        mine.post("question", timeout=PATIENCE)
        assert other.receive(0).data == "question"
    for _ in receivers:
        other.post("answer")
    assert {receiver.outcome().data for receiver in receivers} == {"answer"}


def test_threads_share_a_listener_and_a_sender(bus):
    listener, sender = bus.listen("news"), bus.sender("news")

    def consume():
        return list(iter(lambda: listener.receive(PATIENCE).data, "end"))

    def produce(name):
        for number in range(RING):
            sender.post(f"{name} {number}")

    consumers = [Background(consume) for _ in range(3)]
    for producer in [Background(produce, name) for name in "abc"]:
        producer.outcome()
    for _ in consumers:
        sender.post("end")
    received = [data for consumer in consumers for data in consumer.outcome()]
    assert len(received) == len(set(received)) == 3 * RING


def test_a_receive_times_out(bus):
    for timeout in 0, 0.01:
        with pytest.raises(shmbus.Timeout):
            bus.listen("news").receive(timeout)


@pytest.mark.parametrize("arguments, error, text", [
    (("news", 42), TypeError, "str or bytes-like, not int"),
    ((b"news", ""), TypeError, "must be str, not bytes"),
    (("a\0b", ""), ValueError, "NUL"),
    (("n" * 513, ""), ValueError, "512"),
    (("news", "\ud800"), UnicodeError, "surrogate"),
    (("news", bytes((16 << 20) + 1)), ValueError, "16"),
    (("news", "", -1), ValueError, "0 or more seconds"),
    (("news", "", math.nan), ValueError, "0 or more seconds"),
    (("news", "", "1"), TypeError, "real number"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_is_named(bus, arguments, error, text):
    with pytest.raises(error, match=text):
        bus.post(*arguments)
