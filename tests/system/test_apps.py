"""`--app`: a user's program as the board."""
import json
import os
import pathlib
import shlex
import signal
import struct
import subprocess
import sys
import time

import pytest

from support import captures, frames
from support.programs import ROOT, SAMPLES, run, tool

BURST = SAMPLES / "burst.pcap"
SCENARIOS = ["udp-burst", "fragments", "tcp-bulk", "tcp-chatty", "slow-reader", "short-connections", "mixed"]
UNRULY_SOURCE = (ROOT / "tests/system/unruly_app.cpp").read_text().splitlines()


@pytest.fixture
def datagrams():
    return captures.save(captures.pcap(captures.evenly([frames.udp(b"hello")] * 5)))


@pytest.fixture
def unruly(pbufkit, datagrams):
    """The arguments that replay five datagrams to an application with that habit."""
    return lambda habit: [datagrams, "--app", pbufkit.path.parents[1] / "tests/unruly_app", "--app-arg", habit]


def report_of(pbufkit, *arguments, **options):
    """It may have leaks."""
    report = json.loads(pbufkit(*arguments, "--json=-", **options).stdout)
    if counts := report.get("frames"):
        assert counts["read"] == counts["handled"] + sum(counts["skipped"].values()) + sum(counts["dropped"].values())
    return report


def line_with(text):
    (number,) = [number for number, line in enumerate(UNRULY_SOURCE, 1) if text in line]
    return f"unruly_app.cpp:{number}"


def processes_with(*words):
    def arguments(path):
        try:
            return path.read_bytes().decode(errors="replace").split("\0")
        except OSError:
            return []
    here = os.getcwd()
    return [path.parent for path in pathlib.Path("/proc").glob("[0-9]*/cmdline")
            if arguments(path)[1:-1] == list(words) and os.path.realpath(path.parent / "cwd") == here]


def wait_until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("command", [
    ["replay", BURST], ["replay", BURST, "--app-delay=5ms", "--heap=tlsf", "--rx-ring=4", "--port=any"],
    ["replay", "--scenario=mixed", "--family=both", "--loss=2%", "--heap-size=4000", "--duration=3s"],
    *[["replay", "--scenario", name] for name in SCENARIOS],
    ["exhaust", BURST, "--sweep=pool-size=26..33"]], ids=lambda words: " ".join(map(str, words[1:]))[-40:])
def test_echo_app_gives_the_report_of_the_built_in_board(pbufkit, examples, command):
    built_in = pbufkit.report(*command, "--references=8", "--csv=built-in.csv")
    own = pbufkit.report(*command, "--references=8", "--csv=own.csv", "--app", examples / "echo_app")
    assert own["settings"].pop("app") == [str(examples / "echo_app")]
    assert own == built_in and pathlib.Path("own.csv").read_text() == pathlib.Path("built-in.csv").read_text()


@pytest.mark.parametrize(("habit", "kind", "cause", "said"), [
    ("assert", "crash", "signal 6", "no datagram is expected"), ("exit", "crash", "status 3", "datagram 3 is here"),
    ("hang", "hang", "no progress", "datagram 3 is here"), ("stuck-timer", "hang", "no progress", "datagram 3")])
def test_a_crash_or_a_hang_is_a_finding_with_its_frame_time_and_message(pbufkit, unruly, habit, kind, cause, said):
    report = report_of(pbufkit, "replay", *unruly(habit), "--app-timeout=1s", "--fail-on-drop", status=1)
    crash = report["crash"]
    assert (report["verdict"], crash["kind"], crash["frame"], crash["time"]) == ("suspect", kind, 3, 0.00205)
    assert cause in crash["cause"] and said in crash["message"] and report["leaked"] == 0


def test_the_text_leads_with_the_crash_and_the_next_command_debugs_it(pbufkit, unruly):
    text = pbufkit("replay", *unruly("assert"), "--annotate=notes.pcapng", "--html=page.html").stdout
    assert text.startswith("The application crashed at frame 3 (2.05 ms)") and "no datagram is expected" in text
    assert shlex.split(text.split("Next: ")[1])[-4:] == ["--debugger", "gdb --args", "--app-arg", "assert"]


@pytest.mark.slow
@pytest.mark.release_only
def test_it_runs_under_gdb(pbufkit, unruly):
    result = pbufkit("replay", *unruly("assert"), "--json=-",
                     f"--debugger={tool('gdb-multiarch')} -batch -ex run -ex bt --args")
    assert "SIGABRT" in result.stderr and "Unruly::on_datagram" in result.stderr
    assert json.loads(result.stdout)["crash"]["frame"] == 3


def test_a_crash_before_the_first_frame_or_after_the_last_counts_too(pbufkit, unruly):
    assert report_of(pbufkit, "replay", *unruly("abort-at-start"))["crash"]["frame"] == 0
    assert "status 4" in report_of(pbufkit, "replay", *unruly("fail-at-exit"))["crash"]["cause"]


@pytest.mark.parametrize(("habit", "resource", "blocks"), [
    ("leak-heap", "heap", 1), ("leak-pool", "pbuf_pool", 2), ("leak-slice", "descriptors", 1),
    ("leak-reference", "references", 1)])
def test_a_leak_is_reported_with_its_line(pbufkit, unruly, habit, resource, blocks):
    report = report_of(pbufkit, "replay", *unruly(habit))
    (leak,) = report["leaks"]
    assert (report["verdict"], leak["resource"], leak["blocks"], leak["first_frame"]) == ("suspect", resource, blocks,
                                                                                          3)
    assert leak["site"].endswith(line_with(f'"{habit}"')) and leak["site"] in report["verdict_reason"]


def test_a_datagram_that_is_kept_is_reported_with_its_frame_and_flow(pbufkit, unruly):
    (leak,) = report_of(pbufkit, "replay", *unruly("keep"))["leaks"]
    assert (leak["holder"], leak["site"], leak["first_frame"]) == ("application", None, 3) and ":40000" in leak["flow"]


def test_what_is_held_on_purpose_is_no_leak_and_has_its_line_at_the_peak(pbufkit, unruly):
    report = pbufkit.report("replay", *unruly("cache"), "--fail-on-drop")
    assert next(iter(report["heap"]["at_peak"]["sites"])).endswith(line_with('"cache"'))
    assert line_with('"cache"') in pbufkit("replay", *unruly("cache")).stdout


def test_a_failure_that_bypasses_the_store_is_not_called_enough(pbufkit, unruly):
    assert pbufkit.report("replay", *unruly("bypass"))["verdict"] == "unknown"


def test_a_timer_that_never_stops_does_not_keep_the_run_from_ending(pbufkit, unruly):
    assert pbufkit.report("replay", *unruly("tick"))["verdict"] == "enough"


def test_a_sweep_gives_no_size_for_a_leak_and_names_a_crash_on_a_failed_allocation(pbufkit, unruly):
    leaking = report_of(pbufkit, "exhaust", *unruly("leak-heap"), "--sweep=pool-size=2..4")
    assert (leaking["verdict"], leaking["smallest_lossless"]) == ("suspect", None)
    text = " ".join(pbufkit("exhaust", *unruly("unchecked"), "--sweep=heap-size=100,1000").stdout.split())
    assert "setting is --heap-size 1000" in text and "At --heap-size 100, the application crashed at frame 1" in text


def test_a_scenario_needs_no_udp_echo(pbufkit, unruly):
    assert pbufkit.report("replay", "--scenario=tcp-chatty", *unruly("tcp-only")[1:])["verdict"] == "enough"


def test_what_it_prints_goes_to_standard_error(pbufkit, unruly):
    result = pbufkit("replay", *unruly("print"), "--json=-")
    assert json.loads(result.stdout)["verdict"] == "enough" and result.stderr == "datagram 3 is here\n"


def test_a_program_that_is_no_board_of_this_version_is_refused(pbufkit, datagrams, examples):
    def refusal(*words):
        return pbufkit("replay", datagrams, "--app-timeout=300ms", *words, status=2).stderr.splitlines()[-1]

    assert "cannot run" in refusal("--app=./absent") and "cannot run" in refusal("--app=absent-everywhere")
    assert "no pbufkit application" in refusal("--app=true")
    assert "no pbufkit application" in refusal("--app=sleep", "--app-arg=30")
    older = "import os; os.write(int(os.environ['PBUFKIT_RIG'].split()[1]), b'pbufkit 1.9.0')"
    assert "built for pbufkit 1.9.0" in refusal("--app", sys.executable, "--app-arg=-c", "--app-arg", older)
    assert "no bearing" in refusal("--app", examples / "modbus_app", "--app-delay=1ms")
    assert "Add --app" in pbufkit.refusal("serve") and "--app" in run(examples / "echo_app", status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_command(pbufkit, unruly, number):
    with subprocess.Popen([pbufkit.path, "replay", *unruly("hang"), "--app-timeout=60s"], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as command:
        assert command.stderr.readline() == "datagram 3 is here\n" and processes_with("hang")
        command.send_signal(number)
        assert command.wait(10) == (-number if number == signal.SIGKILL else 2)
    wait_until(lambda: not processes_with("hang"))


def test_nor_does_a_process_that_the_child_started(pbufkit, unruly):
    pbufkit("replay", *unruly("fork"))
    wait_until(lambda: not processes_with("60.123"))


@pytest.mark.release_only
def test_ten_times_the_frames_take_no_more_memory(pbufkit, examples):
    def kib(count):
        name = captures.save(captures.pcap(captures.evenly([frames.udp(bytes(18))] * count, gap=60)))
        return int(run(tool("time"), "--format=%M", pbufkit.path, "replay", name, "--app",
                       examples / "echo_app").stderr)

    assert kib(100_000) < kib(10_000) + 1024


MODBUS_CLIENT = """
import socket, sys, time
with socket.create_connection(("192.0.2.2", 502), timeout=10) as server:
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for part in sys.argv[1:]:
        server.sendall(bytes.fromhex(part))
        time.sleep(0.01)
    server.shutdown(socket.SHUT_WR)
    print(server.makefile("rb").read().hex())
"""


def modbus(transaction, *fields, layout):
    body = struct.pack("!B" + layout, 1, *fields)
    return struct.pack("!HHH", transaction, 0, len(body)) + body


def test_modbus_app_answers_requests_however_they_are_cut(pbufkit, examples, network):
    requests = [modbus(1, 16, 5, 2, 4, 70, 71, layout="BHHBHH"), modbus(2, 3, 4, 125, layout="BHH"),
                modbus(3, 3, 999, 2, layout="BHH"), modbus(4, 43, layout="B"), modbus(5, 6, 0, 9, layout="BHH")]
    replies = [modbus(1, 16, 5, 2, layout="BHH"), modbus(2, 3, 250, 4, 70, 71, *range(7, 129), layout="BB125H"),
               modbus(3, 0x83, 2, layout="BB"), modbus(4, 0xAB, 1, layout="BB"), requests[4]]
    stream = b"".join(requests)
    parts = [stream[:3], stream[3:9], stream[9:20], stream[20:]]
    result = network(pbufkit.path, "serve", "--app", examples / "modbus_app", "--fail-on-drop", "--", sys.executable,
                     "-c", MODBUS_CLIENT, *[part.hex() for part in parts])
    assert result.stdout.splitlines()[0] == b"".join(replies).hex()


@pytest.mark.slow
def test_a_stock_modbus_client_reads_registers(pbufkit, examples, network):
    result = network(pbufkit.path, "serve", "--app", examples / "modbus_app", "--fail-on-drop", "--",
                     tool("mbpoll"), "-1", "-0", "-r100", "-c3", "192.0.2.2")
    assert [line.split() for line in result.stdout.splitlines() if line.startswith("[")] == [
        [f"[{address}]:", str(address)] for address in (100, 101, 102)]
