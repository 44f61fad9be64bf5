"""Control groups, as containers and SLURM lay them out."""

import numpy as np
import pytest

from peanoseg.core import InputError, segment
from peanoseg.core.runtime import limits

VERSION_2 = {
    "membership": "0::/job/step\n",
    "job/memory.max": "350000000",
    "job/memory.current": "150000000",
    "job/memory.stat": "anon 5\ninactive_file 50000000\n",
    "job/cpu.max": "50000 100000",
    "job/step/memory.max": "max",
    "job/step/cpu.max": "max 100000",
}
VERSION_1 = {  # a container sees its own group at the root
    "membership": "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n2:pids:/docker/a\n",
    "memory/memory.limit_in_bytes": "350000000",
    "memory/memory.usage_in_bytes": "150000000",
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 50000000\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "100000",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
}


@pytest.fixture
def mount(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_MOUNT", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    return tmp_path


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1])
def test_the_limits_of_a_group_and_of_its_parents_hold(mount, files):
    for name, text in files.items():
        (mount / name).parent.mkdir(parents=True, exist_ok=True)
        (mount / name).write_text(text)
    assert (limits.usable_cores(), limits.free_memory()) == (1, 250_000_000)
    with pytest.raises(InputError, match=r"but 0\.2 GB is free"):
        segment(np.broadcast_to(0.0, (8000, 8000)))


def test_without_groups_the_machine_decides(mount):
    assert limits.usable_cores() == 8
    assert limits.free_memory() > 250_000_000
