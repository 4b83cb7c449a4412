from threading import Event

import pytest

from analytics.work import meanwhile


def test_work_begun_meanwhile_is_heard_once_it_is_waited_for():
    begun, heard = Event(), []

    def work(progress):
        progress("unheard", 0.0)
        begun.set()
        while not heard:
            progress("heard", 0.5)
        return 7

    with meanwhile(work) as wait:
        assert begun.wait(60)
        assert wait(lambda doing, done: heard.append(doing)) == 7
    assert heard == ["heard"]


def test_a_failure_stops_the_work_begun_meanwhile():
    ended = Event()

    def endless(progress):
        try:
            while True:
                progress("working", 0.0)
        finally:
            ended.set()

    with pytest.raises(KeyError), meanwhile(endless):
        raise KeyError
    assert ended.is_set()
