import json
import threading

import pytest

from kubectl_kruise.kube.paging import walk

PAGES = 6


def page(number):
    token = str(number + 1) if number + 1 < PAGES else ""
    return json.dumps({"metadata": {"continue": token}, "items": [number]}, separators=(",", ":")).encode()


@pytest.mark.parametrize("attempts", [0, 1, 2])
def test_each_page_is_asked_for_once_and_given_in_order_however_often_its_start_is_seen(attempts):
    asked = []

    def fetch(token, is_paged, on_first_bytes):
        asked.append(number := int(token or 0))
        for _ in range(attempts):
            on_first_bytes(page(number))
        return page(number)

    assert [each["items"][0] for each, _ in walk(fetch, json.loads)] == sorted(asked) == [*range(PAGES)]


def test_the_next_two_pages_and_no_more_are_asked_for_before_the_first_has_ended():
    asked, third_has_begun = [], threading.Event()

    def fetch(token, is_paged, on_first_bytes):
        asked.append(number := int(token or 0))
        on_first_bytes(page(number))
        if number == 2:
            third_has_begun.set()
        assert third_has_begun.wait(60)
        return page(number)

    next(walk(fetch, json.loads))
    assert asked == [0, 1, 2]
