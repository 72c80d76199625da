"""Ctrl-C leaves whole files, and a report of what was measured."""
import json
import os
import pathlib
import pty
import signal
import subprocess
import time

import pytest

from support import captures, frames
from support.programs import SAMPLES, read_report

OUTPUTS = ["--json=report.json", "--csv=report.csv", "--html=report.html"]
ENDLESS = ["calm.pcap", "--loop=1000000"]
LONG_SCENARIO = ["--scenario=tcp-bulk", "--clients=1000", "--tcp-connections=1000", "--duration=3600s", "--loss=20%"]


@pytest.fixture(autouse=True)
def calm_capture(in_an_empty_folder):
    request = frames.udp(b"x")
    reply = frames.ip(frames.UDP, request[36:38] + request[34:36] + request[38:], back=True)
    captures.save(captures.pcap(captures.evenly([request, reply] * 2500)), "calm.pcap")


def ticks_of(process):
    return int(pathlib.Path(f"/proc/{process.pid}/stat").read_text().split()[13])


def interrupt(pbufkit, *arguments, how=signal.SIGINT):
    """Waits for the progress bar, which shows that the run is under way. Gives the text of the report."""
    screen, terminal = pty.openpty()
    with subprocess.Popen([pbufkit.path, *arguments, *OUTPUTS], stdout=subprocess.PIPE, stderr=terminal, text=True,
                          env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        while b"%" not in os.read(screen, 4096):
            pass
        process.send_signal(how)
        text, _ = process.communicate(timeout=60)
    os.close(screen)
    assert process.returncode == 2 and "ended early" in text.splitlines()[0]
    assert pathlib.Path("report.html").read_text().endswith("</html>\n")
    assert len({line.count(",") for line in pathlib.Path("report.csv").read_text().splitlines()}) == 1
    assert "interrupted" in read_report("report.json")["error"] and not list(pathlib.Path().glob(".*"))
    return text


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_replay(pbufkit, how):
    interrupt(pbufkit, "replay", *ENDLESS, "--out=out.pcap", "--annotate=notes.pcapng", how=how)
    report = read_report("report.json")
    assert report["verdict"] == "unknown" and report["frames"]["handled"] > 1000
    for name, count in (("out.pcap", report["frames"]["sent"]), ("notes.pcapng", min(report["frames"]["read"], 5000))):
        again = pbufkit.report("replay", name, "--filter=tcp")
        assert again["frames"]["read"] == count and "cut off" not in str(again["warnings"])


def test_a_scenario(pbufkit):
    interrupt(pbufkit, "replay", *LONG_SCENARIO)
    clients = read_report("report.json")["clients"]
    assert clients["echoed_bytes"] < clients["offered_bytes"]


def test_a_sweep_of_two_long_points_shows_progress_and_chooses_neither(pbufkit):
    interrupt(pbufkit, "exhaust", *ENDLESS, "--sweep=pool-size=8,16")
    report = read_report("report.json")
    assert (report["verdict"], report["smallest_lossless"], report["points"][0]["pool_peak"]) == ("unknown", None, 1)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_size_lowers_nothing(pbufkit, how):
    device = SAMPLES / "lwip-device"
    interrupt(pbufkit, "size", *ENDLESS, "--lwipopts", device / "lwipopts.h", "--stats", device / "stats.txt",
              "--ip=192.0.2.2", how=how)
    report = read_report("report.json")
    assert report["verdict"] == "unknown"
    assert all(size["recommended"] >= size["configured"] for size in report["options"].values())


@pytest.mark.release_only
def test_size_does_not_work_off_the_frames_that_it_has_read(pbufkit):
    """The model runs far behind the reader. Each of these clients would take a control block."""
    def handshake(port):
        return [frames.tcp(0, 0, frames.SYN, ports=(port, 7)),
                frames.tcp(0, 1, frames.SYN | frames.ACK, ports=(port, 7), back=True)]

    handshakes = [frame for port in range(2000, 10_000) for frame in handshake(port)]
    command = [pbufkit.path, "size", captures.save(captures.pcap(captures.evenly(handshakes))), *OUTPUTS,
               "--lwipopts", SAMPLES / "lwip-device/lwipopts.h", "--ip=192.0.2.2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as whole:
        os.waitid(os.P_PID, whole.pid, os.WEXITED | os.WNOWAIT)
        ticks = ticks_of(whole)
    all_blocks = read_report("report.json")["options"]["MEMP_NUM_TCP_PCB"]["need"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and ticks_of(process) < ticks / 4:
            time.sleep(0.001)
        process.send_signal(signal.SIGTERM)
    report = read_report("report.json")
    assert "interrupted" in report["error"] and report["options"]["MEMP_NUM_TCP_PCB"]["need"] < all_blocks == 8000


@pytest.mark.release_only
def test_a_heap_script(pbufkit):
    blocks = "".join(f"malloc b{number} 16\n" for number in range(900_000))
    pathlib.Path("long.txt").write_text(blocks)
    with subprocess.Popen(
        [pbufkit.path, "heap", "long.txt", "--heap-size=64MiB", *OUTPUTS], stdout=subprocess.PIPE
    ) as process:
        while ticks_of(process) < 3:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0].startswith(b"Cannot tell: the run ended early")
    assert process.returncode == 2 and len(json.loads(pathlib.Path("report.json").read_text())["steps"]) < 900_000
