"""`inspect --gdb` with servers that halt the target in different ways."""
import sys

import pytest

from support.lwip_device import Device, build
from support.programs import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("manner, resumes, status", [("halts_on_attach", True, 0), ("runs_until_told", True, 0),
                                                     ("halted", False, 0), ("hangs", True, 2)])
def test_only_reads_and_resumes_what_was_running(pbufkit, network, manner, resumes, status):
    device = Device(network, scenes="holders exhausted")
    device.dump()
    result = network(sys.executable, ROOT / "tests/support/gdb_server.py", manner,
                     pbufkit.path, "inspect", device.elf, "--gdb=127.0.0.1:4444", status=status)
    requests = [line for line in result.stderr.splitlines() if " " not in line]
    assert set(requests) <= {"q", "?", "g", "m", "c", "interrupt"} and (requests[-1] == "c") == resumes
    assert "did not answer within 5 s" in result.stderr if status else "blocks leaked" in result.stdout


def test_says_when_nothing_listens(pbufkit, network):
    network("ip", "link", "set", "lo", "up")
    assert "Start the GDB server" in network(pbufkit.path, "inspect", build(), "--gdb=127.0.0.1:4444", status=2).stderr
