import threading

import pytest

from kubectl_kruise.kube.background import Answers, start
from kubectl_kruise.kube.errors import Forbidden, KubeError, Unreachable


def answer_to(answers, outcome, *, is_patient=True):
    def ask():
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    try:
        return answers.once("question", ask, is_patient=is_patient)
    except KubeError as error:
        return type(error)


@pytest.mark.parametrize(
    ("options", "first", "was_patient", "is_patient", "expected"),
    [
        ({}, "old", False, True, "old"),
        ({"fresh_seconds": -1}, "old", True, True, "new"),
        ({}, Unreachable("x"), True, True, Unreachable),
        ({}, Unreachable("x"), False, False, Unreachable),
        ({}, Unreachable("x"), False, True, "new"),
        ({}, Forbidden("x"), False, True, Forbidden),
        ({"keeps_failures": False}, Forbidden("x"), True, True, "new"),
    ],
)
def test_when_a_question_is_asked_again(options, first, was_patient, is_patient, expected):
    answers = Answers(**options)
    answer_to(answers, first, is_patient=was_patient)
    assert answer_to(answers, "new", is_patient=is_patient) == expected


def test_a_question_that_is_under_way_is_not_asked_again():
    answers, is_asked, may_answer = Answers(), threading.Event(), threading.Event()
    start(answers.once, "question", lambda: is_asked.set() or (may_answer.wait() and "first"), is_patient=True)
    is_asked.wait()
    second = start(answer_to, answers, "second")
    may_answer.set()
    assert second.result() == "first"
