"""What release 1.0 promised. The files in v1 came from that release, and never change."""
import json
import pathlib
import re

import pytest

from support.installed import build_and_run
from support.programs import ROOT

V1 = pathlib.Path(__file__).parent / "v1"
SURFACE = json.loads((V1 / "surface.json").read_text())


def key_paths(value, path=""):
    """Each key with the keys that lead to it. Under `flows` the keys are data, not names."""
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path + "[]")}
    if not isinstance(value, dict) or path.endswith(".flows"):
        return {path}
    return {path} | {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}")}


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("example", sorted(V1.glob("*.c*")), ids=lambda path: path.name)
def test_its_documented_examples_still_compile_and_run(installed, example):
    build_and_run(example.read_text(), installed, language="c" if example.suffix == ".c" else "c++")


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_its_flags_are_still_there(pbufkit, command):
    flags = re.findall(r"(?<![\w-])--?\w[\w-]*", pbufkit(command, "--help").stdout)
    assert set(SURFACE["flags"][command]) <= set(flags)


@pytest.mark.parametrize("command", SURFACE["keys"])
def test_its_json_keys_are_still_there(pbufkit, command):
    report = pbufkit.report(*command.split(), cwd=ROOT / "apps/samples")
    assert set(SURFACE["keys"][command]) - key_paths(report) == set()


def test_its_recording_replays_whole_though_tcp_now_cuts_other_segments(pbufkit):
    report = pbufkit.report("replay", V1 / "three_clients.pcap.gz", "--service-time=0", "--link-rate=0")
    assert (report["verdict"], report["frames"]["read"]) == ("enough", 110)
