import textwrap


def in_child(before, inside, after=""):
    """A program that forks, and whose parent waits for the child and then goes on."""
    return "\n".join([
        textwrap.dedent(before),
        "import warnings; warnings.simplefilter('ignore', DeprecationWarning)",
        "if not os.fork():", textwrap.indent(textwrap.dedent(inside), "    "), "    sys.exit()",
        "assert os.wait()[1] == 0", textwrap.dedent(after)])


def test_everything_is_reopened_in_the_child(spawn):
    assert spawn(in_child("""
        parent, lock, store = bus.client_id, bus.lock("index"), bus.store()
        sender, listener, candidate = bus.sender("news"), bus.listen("news"), bus.lead("db")
        whose = bus.cached("whose")(lambda: bus.client_id)
        server = bus.serve("whose", lambda request: str(bus.client_id))
        assert whose() == int(bus.call("whose")) == parent
    """, """
        assert whose() == bus.client_id != parent and server.wait(0)
        with lock, candidate:
            store["served by parent"] = str(int(bus.call("whose")) == parent)
        listener.post("first")
        sender.post("second")
        say(listener.receive(0).data)
        bus.close()
    """, """
        say(dict(store), listener.receive(0).data, int(bus.call("whose")) == whose() == parent)
    """)).finish() == ["second", "{'served by parent': 'True'} first True"]


def test_a_child_neither_has_nor_ends_its_parents_hold(spawn):
    assert spawn(in_child("""
        lock = bus.lock("index", timeout=0)
        grant = lock.acquire()
    """, """
        try:
            lock.acquire()
        except shmbus.Timeout:
            say("held by another")
        lock.release()
    """, """
        say(bus.verify("index", grant.token))
    """)).finish() == ["held by another", "True"]


def test_other_threads_waits_and_loads_do_not_block_the_child(spawn):
    assert spawn(in_child("""
        parent, listener, loading = os.getpid(), bus.listen("news"), threading.Event()
        @bus.cached("slow")
        def slow():
            loading.set()
            return listener.receive() if os.getpid() == parent else "loaded"
        threading.Thread(target=slow, daemon=True).start()
        loading.wait()
    """, """
        listener.post(slow())
        say(slow(), slow.counters().hits)
    """)).finish() == ["loaded 1"]


def test_a_relative_path_survives_a_change_of_directory(spawn):
    assert spawn(in_child("""
        os.chdir(os.environ["SHMBUS_DIR"])
        store = shmbus.Bus("./relative").store()
        store["key"] = "value"
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
    """, 'say(store["key"])')).finish() == ["value"]


def test_an_asyncio_bus_moves_to_the_childs_loop(spawn):
    assert spawn(in_child("""
        import shmbus.aio
        abus = shmbus.aio.Bus()
        listener = abus.listen("news", lossy=True)
        async def exchange():
            async with abus.serve("echo", lambda request: request.data), abus.lead("db"):
                receiving = asyncio.create_task(listener.receive())
                await abus.post("news", await abus.call("echo", str(abus.client_id)))
                while (await receiving).sender != abus.client_id:
                    receiving = listener.receive()
                say("exchanged")
        asyncio.run(exchange())
    """, "asyncio.run(exchange())", "asyncio.run(exchange())")).finish() == ["exchanged"] * 3
