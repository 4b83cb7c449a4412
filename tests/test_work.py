import os
import pickle
import time
from functools import partial
from threading import Event

import psutil
import pytest

from analytics.errors import UserError
from analytics.helpers import helpers
from analytics.processes import HELPER, start
from analytics.work import begin, meanwhile, repeat, with_helpers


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


def with_a_second_process(folder, item):
    """No item ends until two processes have each begun one."""
    (folder / str(os.getpid())).touch()
    deadline = time.monotonic() + 60
    while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    if item < 0:
        raise UserError(f"Item {item} is wrong.")
    return item**2, os.getpid()


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def test_helpers_share_the_work_keep_its_order_and_end_with_the_block(tmp_path, two_cores):
    shares = []
    with with_helpers():
        done = repeat(partial(with_a_second_process, tmp_path), range(8), shares.append)
    squares, processes = zip(*done, strict=True)
    assert squares == (0, 1, 4, 9, 16, 25, 36, 49) and shares[-1] == 1
    (helper,) = set(processes) - {os.getpid()}
    assert not psutil.pid_exists(helper)


def test_an_error_in_a_helper_is_raised_here_and_later_work_still_ends(tmp_path, two_cores):
    work = partial(with_a_second_process, tmp_path)
    with with_helpers():
        with pytest.raises(UserError, match="Item -1 is wrong"):
            repeat(work, [1, -1])
        assert repeat(work, [2, 3]) == [(4, os.getpid()), (9, os.getpid())]


def once_there_is(file):
    while not file.exists():
        time.sleep(0.01)


def test_work_that_can_wait_goes_after_the_rest_and_only_while_it_is_wanted(tmp_path):
    go, unwanted = tmp_path / "go", tmp_path / "unwanted"
    with helpers(1) as submit:
        submit(partial(once_there_is, go), False)
        cancelled = submit(unwanted.touch, True)
        waits, urgent = (submit(time.monotonic_ns, can_wait) for can_wait in (True, False))
        assert cancelled.cancel()
        go.touch()
        assert urgent.result(60) < waits.result(60)
    assert not unwanted.exists()


def test_helpers_begin_work_before_it_is_waited_for(tmp_path, two_cores):
    with with_helpers():
        finish = begin(partial(with_a_second_process, tmp_path), [2, 3])
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        (first, helper), (second, _) = finish(None)
    assert (first, second) == (4, 9) and helper != os.getpid()


def test_a_python_that_prints_as_it_starts_holds_nothing_up(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("analytics.processes._spares", {})
    more_than_a_pipe_holds = partial(bytes, bytes(1_000_000))
    with helpers(1) as submit:
        for _ in range(3):
            assert submit(more_than_a_pipe_holds, False).exception(60)


def endless_in(folder):
    (folder / str(os.getpid())).touch()
    Event().wait()


def test_a_busy_helper_ends_once_nobody_is_there_to_hear_it(tmp_path):
    with start(HELPER) as helper:
        try:
            helper.stdin.write(pickle.dumps(partial(endless_in, tmp_path)))
            helper.stdin.flush()
            while not any(tmp_path.iterdir()):
                assert helper.poll() is None
                time.sleep(0.01)
            helper.stdin.close()  # As when the process that started it is killed.
            helper.wait(30)
        finally:
            helper.kill()
