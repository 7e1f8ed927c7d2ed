"""The backstop: a job that stalls, crashes or fills memory costs one answer, and the answer says which it did."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from driftgate.worker import worker
from driftgate.worker.worker import NOT_TRIED, OUT_OF_MEMORY, OUT_OF_TIME

# A test sets this. A forked child inherits the value, and a new interpreter does not.
inherited = False


def perform(job):
    match job:
        case "spin":
            while True:
                pass
        case "block":
            threading.Event().wait()
        case "nap":
            time.sleep(0.3)
        case "abort":
            os.abort()
        case "exit":
            os._exit(3)
        case "raise":
            raise KeyError
        case "ask for too much":
            bytes(2**50)
        case "fill memory":
            filled = b"x" * 150_000_000  # noqa: F841
            threading.Event().wait()
        case "inherited":
            return inherited
        case "depth":
            return depth_reached()
    return job


def depth_reached():
    try:
        return 1 + depth_reached()
    except RecursionError:
        return 0


def in_fresh_process(code):
    """A test process may have threads of its own, and then never forks."""
    script = f"import json, sys; sys.path.insert(0, sys.argv[1]); import test_worker as t\n{code}"
    return json.loads(subprocess.check_output([sys.executable, "-c", script, os.path.dirname(__file__)]))


def outcomes_of(call, preparation=""):
    """The results, with its cause in place of each job that was stopped."""
    return in_fresh_process(f"{preparation}\nprint(json.dumps([getattr(x, 'cause', x) for x in {call}]))")


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_each_way_to_fail_is_named_and_costs_one_answer():
    jobs = ["a", "spin", "abort", "b", "exit", "raise", "ask for too much", "c"]
    assert outcomes_of(f"t.worker.run_each(t.perform, {jobs}, 0.2)") == [
        "a",
        OUT_OF_TIME.cause,
        f"its process crashed ({signal.SIGABRT.name})",
        "b",
        "its process crashed (exit code 3)",
        "its process crashed (KeyError)",
        OUT_OF_MEMORY.cause,
        "c",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_a_child_that_fills_memory_is_stopped():
    outcomes = outcomes_of("t.worker.run_each(t.perform, ['fill memory'], 60)", "t.worker._MOST_MEMORY = 50_000_000")
    assert outcomes == [OUT_OF_MEMORY.cause]


def test_time_without_the_processor_does_not_count():
    assert outcomes_of("t.worker.run_each(t.perform, ['nap'], 0.1)") == ["nap"]


def test_a_child_that_never_runs_again_is_given_up():
    assert outcomes_of("t.worker.run_each(t.perform, ['block'], 60)", "t.worker._MOST_IDLE_LOOKS = 5") == [
        worker.STUCK.cause
    ]


def test_jobs_are_not_tried_once_too_many_have_failed():
    crashed = "its process crashed (KeyError)"
    outcomes = outcomes_of("t.worker.run_each(t.perform, ['raise', 'raise', 'a'], 60, most_failures=2)")
    assert outcomes == [crashed, crashed, NOT_TRIED.cause]


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_a_child_is_forked_only_while_there_is_one_thread_and_recurses_as_deep_either_way():
    code = """
from concurrent.futures import ThreadPoolExecutor
t.inherited = True
def ask(depth=0):
    return ask(depth - 1) if depth else t.worker.run_each(t.perform, ["inherited", "depth"], 60)
print(json.dumps([ask(200), ThreadPoolExecutor().submit(ask).result()]))
"""
    (forked, forked_depth), (spawned, spawned_depth) = in_fresh_process(code)
    assert (forked, spawned) == (True, False)
    assert abs(forked_depth - spawned_depth) < 5
