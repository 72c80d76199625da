"""Applications outside the checkout, built against the installed pbufkit-board."""
import json
import pathlib
import re

import pytest

from support import captures, frames
from support.installed import build_against
from support.programs import ROOT, Pbufkit, tool

pytestmark = [pytest.mark.release_only, pytest.mark.slow]


@pytest.fixture
def command(installed):
    return Pbufkit(*installed.rglob("bin/pbufkit"))


def test_the_guides_application_builds_and_runs_under_replay(installed, command):
    (source,) = re.findall(r"^```c\+\+\n(.*?)^```", (ROOT / "docs/applications.md").read_text(), re.M | re.S)
    program = build_against(source, installed, package="pbufkit-board")
    capture = captures.save(captures.pcap(captures.evenly([frames.udp(b"?", port=5000)] * 3)))
    command("replay", capture, "--app", program.name, "--out=out.pcap", "--fail-on-drop")
    assert [frame[42:] for frame in captures.frames_in("out.pcap")] == [bytes([0, 0, 0, n]) for n in (1, 2, 3)]


def test_a_leak_planted_in_the_modbus_server_is_reported_with_its_line(installed, command, network):
    lines = (ROOT / "apps/examples/modbus_server.hpp").read_text().splitlines()
    number = lines.index("        Packet reply;") + 1
    lines.insert(number - 1, "new Packet(store_.allocate_heap(40).value());")
    pathlib.Path("modbus_server.hpp").write_text("\n".join(lines))
    program = build_against((ROOT / "apps/examples/modbus_app.cpp").read_text(), installed, package="pbufkit-board")
    result = network(command.path, "serve", "--app", program, "--json=-", "--", tool("mbpoll"), "-1", "192.0.2.2")
    (leak,) = json.loads(result.stdout)["leaks"]
    assert leak["site"].endswith(f"modbus_server.hpp:{number}")


def test_a_sanitizers_report_is_a_finding(installed, command):
    source = (ROOT / "tests/system/unruly_app.cpp").read_text()
    program = build_against(source, installed, "-fsanitize=address,undefined", package="pbufkit-board")
    capture = captures.save(captures.pcap(captures.evenly([frames.udp(b"?")] * 5)))
    for habit, said in ("overrun", "heap-buffer-overflow"), ("overflow", "signed integer overflow"):
        crash = command.report("replay", capture, "--app", program, "--app-arg", habit, "--app-timeout=60s")["crash"]
        assert crash["frame"] == 3 and said in crash["message"].splitlines()[0]
