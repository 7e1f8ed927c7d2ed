"""Doing several blocking things at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def side_by_side(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Each job's result. The calling thread only waits, so an interrupt finds it free to stop every child."""
    futures = [in_background(job) for job in jobs]
    return [result_of(future) for future in futures]


def in_background(job: Callable[[], T]) -> Future[T]:
    """Unlike an executor's threads, this one cannot keep an interrupted process alive."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def result_of(future: Future[T]) -> T:
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    # With no timeout, Windows would not deliver Ctrl-C.
    while not done.wait(0.2):
        pass
    return future.result()
