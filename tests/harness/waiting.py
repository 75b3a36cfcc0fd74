"""For tests that act while a query runs."""

import threading
import time
from contextlib import contextmanager

PATIENCE_SECONDS = 30


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


@contextmanager
def repeating(action, seconds):
    """Calls the action on another thread, with pauses between, while the block runs."""
    done = threading.Event()

    def repeat():
        while not done.wait(seconds):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
