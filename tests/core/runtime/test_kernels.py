"""A cache that cannot be used costs a recompilation, and never the run."""

import os
import subprocess
import sys

import pytest

RUN = """
import numpy as np
from peanoseg.core.numerics.probabilities import _softmax, softmax
assert abs(softmax(np.float32([[0], [1]]), 3)[1, 0] - 0.75) < 1e-5
print(sum(_softmax.stats.cache_hits.values()))
"""


def cache_hits(folder, preamble=""):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    return int(subprocess.check_output([sys.executable, "-c", preamble + RUN], env=environment))


def test_damaged_files_are_replaced(tmp_path):
    assert cache_hits(tmp_path) == 0
    for pattern, first in (("*.nbi", 20), ("*.nbc", 900)):
        (path,) = tmp_path.rglob(pattern)
        content = path.read_bytes()
        path.write_bytes(content[:first] + bytes(40) + content[first + 40 :])
        assert [cache_hits(tmp_path), cache_hits(tmp_path)] == [0, 1]


def test_a_full_disk_only_leaves_the_code_uncached(tmp_path):
    pytest.importorskip("resource")
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert cache_hits(tmp_path, full) == 0
    assert not list(tmp_path.rglob("*.nbc"))
