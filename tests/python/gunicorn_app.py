"""The application of gunicorn_test.py. A request's path names a function and its arguments."""

import os
import threading
import time

import shmbus

bus = shmbus.Bus()
store = bus.store()
lock = bus.lock("count")
reports = bus.sender("reports")
scheduler = bus.lead("scheduler")


@bus.cached("users")
def user(name):
    return store.get(name, "nobody")


def note_recovery(grant):
    if grant.previous == "died":
        store["recovered"] = "yes"


# Under --preload, the master has used them before it forks.
with lock as first_grant:
    note_recovery(first_grant)
    user("ada")


def start_worker():
    def lead():
        with scheduler as term:
            term.wait()

    threading.Thread(target=lead, daemon=True).start()
    bus.serve(f"worker {os.getpid()}", lambda request: user(request.data))
    reports.post(f"ready {os.getpid()}")


def rename(name, value):
    with user.changing(name):
        store[name] = value


def count():
    with lock as grant:
        note_recovery(grant)
        seen = int(store.get("count", "0"))
        os.sched_yield()
        store["count"] = str(seen + 1)
    return seen + 1


def hang():
    with lock:
        reports.post(f"hanging {os.getpid()}")
        time.sleep(3600)


def application(environ, start_response):
    name, *arguments = environ["PATH_INFO"][1:].split("/")
    body = str(globals()[name](*arguments)).encode()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]
