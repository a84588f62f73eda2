"""Requests that run side by side, and answers that several threads share."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from kubectl_kruise.kube.errors import Forbidden, KubeError

_Answer = TypeVar("_Answer")
_Arguments = ParamSpec("_Arguments")


def start(ask: Callable[_Arguments, _Answer], *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> "Future[_Answer]":
    """Nobody need take the answer: a failure is then dropped, and the program can end without waiting for it."""
    future: Future[_Answer] = Future()
    threading.Thread(target=_settle, args=(future, lambda: ask(*args, **kwargs)), daemon=True).start()
    return future


def _settle(future: "Future[_Answer]", ask: Callable[[], _Answer]) -> None:
    try:
        future.set_result(ask())
    except BaseException as error:
        future.set_exception(error)


class _Asked(NamedTuple):
    answer: "Future[Any]"
    at: float
    is_patient: bool


class Answers:
    """Asks each question once, however many threads put it. Those that wait for it share a failure too."""

    def __init__(self, fresh_seconds: float = math.inf, *, keeps_failures: bool = True) -> None:
        self._fresh_seconds, self._keeps_failures = fresh_seconds, keeps_failures
        self._lock = threading.Lock()
        self._asked: dict[Hashable, _Asked] = {}

    def once(self, question: Hashable, ask: Callable[[], _Answer], *, is_patient: bool) -> _Answer:
        """A caller that `is_patient` does not take the failure of one that gave up early."""
        spent = None
        while True:
            mine = _Asked(Future(), time.monotonic(), is_patient)
            with self._lock:
                asked = self._asked.get(question)
                if asked is None or asked is spent or self._is_over(asked):
                    asked = self._asked[question] = mine
            if asked is mine:
                _settle(mine.answer, ask)
            try:
                return cast("_Answer", asked.answer.result())
            except KubeError as error:
                if asked.is_patient or not is_patient or isinstance(error, Forbidden):
                    raise
                spent = asked

    def _is_over(self, asked: _Asked) -> bool:
        if not asked.answer.done():
            return False
        is_old = time.monotonic() - asked.at > self._fresh_seconds
        return is_old or not (self._keeps_failures or asked.answer.exception() is None)
