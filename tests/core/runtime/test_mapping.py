"""Threads can map files at once."""

import ast
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from peanoseg.core.runtime.mapping import map_array


def test_no_two_threads_parse_a_header_at_once(tmp_path, monkeypatch):
    np.save(path := tmp_path / "a.npy", np.arange(6))
    parse, inside, crowds = ast.literal_eval, [], []

    def slowly(text):
        inside.append(text)
        time.sleep(0.005)
        crowds.append(len(inside))
        return parse(inside.pop())

    monkeypatch.setattr(ast, "literal_eval", slowly)
    with ThreadPoolExecutor(4) as pool:
        assert [each.sum() for each in pool.map(map_array, [path] * 8)] == [15] * 8
    assert crowds == [1] * 8
