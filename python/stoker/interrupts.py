"""Ctrl-C while Spark is at work."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# The statement may be between two jobs, or still being planned.
REPEAT_SECONDS = 0.2


@contextmanager
def cancelled_by_interrupt(session: "SparkSession") -> Iterator[None]:
    """Raises KeyboardInterrupt once the JVM has answered, or at a second Ctrl-C.

    An interrupt inside a call makes Py4J close the connections of other threads too, and may itself be lost.
    """
    is_done = threading.Event()

    def cancel() -> None:
        session.sparkContext.cancelAllJobs()
        while not is_done.wait(REPEAT_SECONDS):
            session.sparkContext.cancelAllJobs()

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        canceller.start()

    canceller = threading.Thread(target=cancel)
    usual = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        is_done.set()
        if canceller.ident is not None:
            canceller.join()
            raise KeyboardInterrupt
