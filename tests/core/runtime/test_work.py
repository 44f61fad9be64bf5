import weakref

import numpy as np

from peanoseg.core.runtime import limits
from peanoseg.core.runtime.work import in_parallel, thread_count, working


def test_nested_calls_let_go_of_their_arrays_while_every_thread_is_busy():
    def block(_):
        array = np.zeros(2)
        in_parallel(array.__getitem__, range(2))
        held = weakref.ref(array)
        del array
        return held() is None

    with working(None, 2):
        assert sum(in_parallel(block, range(400))) > 390  # a helper may not have returned yet


def test_a_small_memory_budget_means_fewer_threads(monkeypatch):
    for budget, threads in (1 << 30, 1), (2 << 30, 3), (64 << 30, 8):
        monkeypatch.setattr(limits, "memory_budget", lambda budget=budget: budget)
        with working(None, 8):
            assert thread_count() == threads
