"""Threads for requests. Unlike those of concurrent.futures, one that hangs cannot keep the process from exiting."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")

_IDLE_SECONDS = 5.0


class Workers:
    """A thread starts when there is a job for it, and ends when there has been none for a while."""

    def __init__(self, name: str, size: int) -> None:
        self._name = name
        self._size = size
        self._jobs: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._submitted = threading.Condition()
        self._threads = self._idle = 0

    def submit(self, job: Callable[[], Result]) -> "Future[Result]":
        future: Future[Result] = Future()
        with self._submitted:
            self._jobs.append((job, future))
            if len(self._jobs) > self._idle and self._threads < self._size:
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
                self._threads += 1
            self._submitted.notify()
        return future

    def _work(self) -> None:
        while self._do_one():
            pass

    def _do_one(self) -> bool:
        with self._submitted:
            self._idle += 1
            self._submitted.wait_for(lambda: self._jobs, _IDLE_SECONDS)
            self._idle -= 1
            if not self._jobs:
                self._threads -= 1
                return False
            job, future = self._jobs.popleft()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        return True
