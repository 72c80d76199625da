"""Options and fixtures of all tests, and the count that ends a run."""
import os
import pathlib
import subprocess

import pytest

from support import programs


def pytest_addoption(parser):
    parser.addoption("--build", type=pathlib.Path, default=programs.ROOT / "build", help="the build to test")
    parser.addoption("--fuzz-build", type=pathlib.Path, default=programs.variant("sanitize"))
    parser.addoption("--fuzz-seconds", type=int, default=4, help="for each fuzzer")


def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pbufkit(pytestconfig):
    return programs.Pbufkit(pytestconfig.getoption("build") / "apps/pbufkit")


@pytest.fixture
def examples(pytestconfig):
    return pytestconfig.getoption("build") / "apps/examples"


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    programs.run("meson", "install", "-C", programs.ROOT / "build", "--no-rebuild", "--destdir", folder)
    return folder


@pytest.fixture(scope="session")
def can_use_tap():
    probe = subprocess.run([*programs.PRIVATE_NETWORK, "ip", "tuntap", "add", "probe", "mode", "tap"],
                           capture_output=True, text=True)
    if probe.returncode != 0:
        programs.cannot_run(f"no TAP device can be made in a private network: {probe.stderr.strip()}")


@pytest.fixture
def network(can_use_tap):
    with programs.Network() as private:
        yield private


@pytest.fixture(scope="session")
def shared():
    """The reference data, which a clone does not have."""
    folder = pathlib.Path(os.environ.get("PBUFKIT_SHARED", programs.ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("there is no folder of reference data: ../shared, or PBUFKIT_SHARED")
    return folder
