import http.client
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from support import PATIENCE, Background

WORKERS = 3


class Gunicorn:
    def __init__(self, bus, listening, log, options):
        self.reports = bus.listen("reports")
        self.address = listening.getsockname()
        self.master = subprocess.Popen(
            [sys.executable, "-B", "-m", "gunicorn", "--bind", f"fd://{listening.fileno()}",
             "--workers", str(WORKERS), "--config", "python:gunicorn_hooks", *options,
             "gunicorn_app:application"],
            cwd=Path(__file__).parent, pass_fds=[listening.fileno()], stderr=log,
            start_new_session=True)

    def get(self, path):
        with closing(http.client.HTTPConnection(*self.address, timeout=PATIENCE)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            assert response.status == 200
            return response.read().decode()

    def worker_that_is(self, state):
        reported, pid = self.reports.receive(PATIENCE).data.split()
        assert reported == state
        return int(pid)


@pytest.fixture(params=["", "--preload", "--preload --threads 4"])
def gunicorn(request, bus, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listening, open(tmp_path / "log", "w") as log:
        server = Gunicorn(bus, listening, log, request.param.split())
    yield server
    with suppress(ProcessLookupError):
        os.killpg(server.master.pid, signal.SIGKILL)
    server.master.wait()
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_workers_stay_coherent_while_they_are_killed(bus, gunicorn):
    workers = {gunicorn.worker_that_is("ready") for _ in range(WORKERS)}
    leaders = bus.follow("scheduler")

    def check_caches(value):
        gunicorn.get(f"/rename/ada/{value}")
        assert gunicorn.get("/user/ada") == value
        assert {bus.call(f"worker {pid}", "ada", timeout=PATIENCE) for pid in workers} == {value}

    def replace(pid):
        os.kill(pid, signal.SIGKILL)
        workers.remove(pid)
        workers.add(gunicorn.worker_that_is("ready"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(gunicorn.get, ["/count"] * 100))
    assert bus.store()["count"] == "100"

    for turn in range(2):
        check_caches(f"before{turn}")
        check_caches(f"after{turn}")
        leader = next(filter(None, leaders))
        assert leader.pid in workers
        replace(leader.pid)

    hanging = Background(gunicorn.get, "/hang")
    replace(gunicorn.worker_that_is("hanging"))
    assert isinstance(hanging.exception(PATIENCE), ConnectionError)
    assert gunicorn.get("/count") == "101" and bus.store()["recovered"] == "yes"
    check_caches("last")

    gunicorn.master.terminate()
    assert gunicorn.master.wait(PATIENCE) == 0
    assert bus.leader("scheduler") is None
