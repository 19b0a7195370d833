"""What the package files promise."""

import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from app.settings import Settings

ROOT = Path(__file__).parents[1]
PYTHON_3_11 = {"python_version": "3.11", "python_full_version": "3.11.0"}


def test_each_lower_bound_is_the_version_that_the_tests_run_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = map(Requirement, (ROOT / "constraints.txt").read_text().splitlines())
    pinned = {
        pin.name: next(iter(pin.specifier)).version
        for pin in pins
        if pin.marker is None or pin.marker.evaluate(PYTHON_3_11)
    }

    for needed in map(Requirement, project["dependencies"] + project["optional-dependencies"]["cluster"]):
        lower_bounds = [bound.version for bound in needed.specifier if bound.operator == ">="]
        assert lower_bounds == [pinned[canonicalize_name(needed.name)]], needed


def test_compose_builds_the_image_once_and_passes_every_setting_on():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    settings = {f"KITH_{name.upper()}" for name in Settings.model_fields}
    not_for_containers = {"KITH_DATA_DIR", "KITH_URL", "KITH_POSTGRES_BIN"}

    assert [name for name, service in services.items() if "build" in service] == ["api"]
    assert settings - services["api"]["environment"].keys() == not_for_containers
    assert services["api"]["environment"].keys() - services["worker"]["environment"].keys() == {"KITH_API_KEY"}
