"""Reports of every version keep opening. Never redo these files."""

from pathlib import Path

import pytest

from peanoseg.core.internal import read_report


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_report_opens(version):
    report = read_report(Path(__file__).with_name(f"report-format-{version}.json"))
    assert report["version"] == version
    assert sum(each["pixels"] for each in report["classes"]) == 256 * 256
