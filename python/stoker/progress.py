"""A bar on the terminal for the tasks of the running stages."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tqdm import tqdm

if TYPE_CHECKING:
    from pyspark import StatusTracker
    from pyspark.sql import SparkSession

POLL_SECONDS = 0.2
FORMAT = "{desc} {bar} {n_fmt}/{total_fmt} tasks, {elapsed}"


def _draw(tracker: "StatusTracker", is_done: threading.Event) -> None:
    with tqdm(bar_format=FORMAT, leave=False, delay=POLL_SECONDS, miniters=0) as bar:
        while not is_done.wait(POLL_SECONDS):
            if stages := list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))):
                bar.desc = "Stage " + ", ".join(str(stage.stageId) for stage in stages)
                bar.total = sum(stage.numTasks for stage in stages)
                bar.update(sum(stage.numCompletedTasks for stage in stages) - bar.n)


@contextmanager
def progress_bar(session: "SparkSession") -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    is_done = threading.Event()
    drawer = threading.Thread(target=_draw, args=(session.sparkContext.statusTracker(), is_done))
    drawer.start()
    try:
        yield
    finally:
        is_done.set()
        drawer.join()
