"""The promise of docs/library.md: what the last release's docs show keeps working, and stored files open whole.

`v1` has the examples, commands, flags and JSON keys of those docs, and nothing that they do not show. Change one only
together with its upgrade step in CHANGELOG.md. `stored` has a folder for each release's commit, which never changes.
"""
import json
import os
import pathlib
import re
import shlex

import pytest

from support.installed import build_against, build_and_run
from support.programs import ROOT

V1 = pathlib.Path(__file__).parent / "v1"
STORED = pathlib.Path(__file__).parent / "stored"
SURFACE = json.loads((V1 / "surface.json").read_text())


def key_paths(value, path=""):
    """Each key with the keys that lead to it. Under `flows` the keys are data, not names."""
    if isinstance(value, list):
        return {path} | {found for item in value for found in key_paths(item, path + "[]")}
    if not isinstance(value, dict) or path.endswith(".flows"):
        return {path}
    return {path} | {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}")}


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("example", sorted(V1.glob("*.c*")), ids=lambda path: path.name)
def test_its_documented_examples_still_compile_and_run(installed, example):
    build_and_run(example.read_text(), installed, language="c" if example.suffix == ".c" else "c++")


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("example", sorted(V1.glob("netif/*.cpp")), ids=lambda path: path.name)
def test_its_programs_for_a_real_interface_still_build(installed, example):
    build_against(example.read_text(), installed, package="pbufkit-netif")


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("line", (V1 / "commands.txt").read_text().splitlines())
def test_its_documented_commands_still_work(request, pbufkit, line):
    if line.startswith("echo"):
        request.getfixturevalue("can_use_tap")
    os.symlink(ROOT / "apps", "apps")
    assert pbufkit(*shlex.split(line)).stdout


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_its_flags_are_still_there(pbufkit, command):
    flags = re.findall(r"(?<![\w-])--?\w[\w-]*", pbufkit(command, "--help").stdout)
    assert set(SURFACE["flags"][command]) <= set(flags)


@pytest.mark.parametrize("command", SURFACE["keys"])
def test_its_json_keys_are_still_there(pbufkit, command):
    report = pbufkit.report(*command.split(), cwd=ROOT / "apps/samples")
    assert set(SURFACE["keys"][command]) - key_paths(report) == set()


@pytest.mark.parametrize(("name", "frames", "wire_bytes"), [
    ("8574cd2/three_clients.pcap.gz", 110, 129314),
    ("0a31d26/both_families.pcap.gz", 82, 65320),
    ("0a31d26/annotated.pcapng.gz", 82, 65320),
])
def test_a_stored_recording_replays_whole(pbufkit, name, frames, wire_bytes):
    report = pbufkit.report("replay", STORED / name, "--service-time=0", "--link-rate=0")
    assert (report["frames"]["read"], report["frames"]["wire_bytes"]) == (frames, wire_bytes)
    assert (report["verdict"], set(report["frames"]["skipped"])) == ("enough", {"from_device"})
    assert report["conversations"]["completed"] == report["conversations"]["total"] > 0


@pytest.mark.parametrize(("name", "offsets"), [
    ("8574cd2/fragmentation.txt", [8, 416, 524, 932, 1040, None, None, None]),
    ("0a31d26/every_operation.txt", [8, 1040, 8, 116, None, 624]),
])
def test_a_stored_heap_script_runs_whole(pbufkit, name, offsets):
    steps = pbufkit.report("heap", STORED / name, "--heap-size=1600")["steps"]
    assert [step["offset"] for step in steps] == offsets
