"""What pyproject.toml must list for a wheel to be whole."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def test_every_folder_of_source_is_a_listed_package():
    packages = {
        ".".join([package, *source.parent.relative_to(ROOT / folder).parts])
        for package, folder in SETUPTOOLS["package-dir"].items()
        for source in (ROOT / folder).rglob("*.py")
    }
    assert SETUPTOOLS["packages"] == sorted(packages)


def test_every_resource_is_package_data():
    folder, data = ROOT / "resources", SETUPTOOLS["package-data"]
    patterns = [*data["*"], *data["peanoseg.resources"]]
    listed = {path for pattern in patterns for path in folder.glob(pattern)}
    resources = {path for path in folder.rglob("[!.]*.*") if path.suffix not in (".py", ".pyc")}
    assert resources == listed
