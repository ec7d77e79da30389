"""Keep-alive load that counts every failed request. It never retries, as a client with a POST must not."""

import contextlib
import http.client
import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests

# These clients hold idle connections, which a stopping nginx is tempted to close.
IDLE_PAUSES = [0.05, 0.3, 0.7, 1.1, 1.9]
GENTLE_PAUSE = 0.01
# A Service picks a pod only for a new connection. nginx ends one after 1,000 requests, which is
# too seldom for a gentle client to meet a pod that is behind the Service by mistake.
GENTLE_REQUESTS_PER_CONNECTION = 5


@dataclass
class Tally:
    bodies: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


def _client(connection, pause, tally, stop):
    for sent in itertools.count(1):
        try:
            connection.request("GET", "/")
            response = connection.getresponse()
            body = response.read().decode()
            if response.status == 200:
                tally.bodies[body] += 1
            else:
                tally.failures.append(f"{response.status} with a pause of {pause}")
        except (OSError, http.client.HTTPException) as error:
            tally.failures.append(f"{error!r} with a pause of {pause}")
            connection.close()
        if pause == GENTLE_PAUSE and sent % GENTLE_REQUESTS_PER_CONNECTION == 0:
            connection.close()
        if stop.wait(pause):
            break
    connection.close()


@contextlib.contextmanager
def no_request_lost(host, port, tls=None, gently=False):
    """Load the site for the length of the block, and fail if any request does.

    The busiest client runs flat out to hit the briefest gap, which takes a core. `gently` slows it,
    for a test that asks which pods get requests, and not whether a switch leaves a gap.
    """
    pauses = [GENTLE_PAUSE if gently else 0, *IDLE_PAUSES]

    def connect():
        if tls:
            return http.client.HTTPSConnection(host, port, timeout=20, context=tls)
        return http.client.HTTPConnection(host, port, timeout=20)

    tally, stop = Tally(), threading.Event()
    clients = [threading.Thread(target=_client, args=(connect(), pause, tally, stop)) for pause in pauses]
    for client in clients:
        client.start()
    try:
        yield tally
        assert all(client.is_alive() for client in clients), "the load ended before the test did"
    finally:
        stop.set()
        for client in clients:
            client.join()
    assert tally.failures[:10] == []
    assert tally.bodies.total() > len(pauses)


@contextlib.contextmanager
def repeating(action, pause):
    """Calls it again and again in a thread, for the length of the block. Its error fails the test."""
    stop = threading.Event()

    def repeat():
        while not stop.wait(pause):
            action()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        running.result()


@contextlib.contextmanager
def visitors(url, **options):
    """Asks for a URL for the length of the block, each time on a new connection. Counts the status codes."""
    statuses = Counter()

    def visit():
        try:
            statuses[requests.get(url, timeout=2, **options).status_code] += 1
        except requests.RequestException:
            statuses[None] += 1

    with repeating(visit, pause=0.03):
        yield statuses
