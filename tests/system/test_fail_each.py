"""`exhaust --fail-each` and `--fail-at`."""
import csv
import json
import pathlib
import shlex
import signal
import struct
import subprocess
import time

import pytest

from support import captures, frames
from support.programs import ROOT
from support.talks import DEVICE, HOST, Talk, merged, web

SOURCE = (ROOT / "tests/system/unruly_app.cpp").read_text().splitlines()
SCENARIO = ["--scenario=short-connections", "--clients=1"]


def line_with(text):
    (number,) = [number for number, line in enumerate(SOURCE, 1) if text in line]
    return f"unruly_app.cpp:{number}"


def capture_of(*talks):
    return [captures.save(captures.pcap(merged(*talks))), "--ip=192.0.2.2"]


def datagrams(count=2):
    return [captures.save(captures.pcap(captures.evenly([frames.udp(b"hello")] * count)))]


def echoes():
    return capture_of(Talk((40000, 7)).say(HOST, b"hello").say(DEVICE, b"hello").close())


@pytest.fixture
def app(pbufkit):
    return lambda habit: ["--app", pbufkit.path.parents[1] / "tests/unruly_app", "--app-arg", habit]


@pytest.fixture
def fail_each(pbufkit):
    return lambda *arguments, **options: pbufkit.report("exhaust", "--fail-each", *arguments, **options)


def assert_harmless(report):
    injections = report["injections"]
    assert (report["verdict"], injections["findings"]) == ("enough", [])
    assert injections["tried"] == sum(site["tried"] for site in injections["sites"]) > 0


@pytest.mark.parametrize(("habit", "traffic", "kind", "what"), [
    ("leak", datagrams, "leak", line_with("allocate_heap(40)")), ("crash", datagrams, "crash", "signal 6"),
    ("hang", lambda: datagrams(1) + ["--app-timeout=1s"], "hang", "no progress"),
    ("deaf", datagrams, "deaf", "UDP port 7"), ("deaf", echoes, "deaf", "TCP port 7"),
    ("deaf", lambda: SCENARIO, "deaf", "TCP port 7"), ("bytes", echoes, "wrong_bytes", "at byte 0"),
    ("bytes", lambda: SCENARIO, "wrong_bytes", "wrong bytes")])
def test_each_harm_is_found_at_its_line_and_its_command_repeats_it(pbufkit, fail_each, app, habit, traffic, kind, what):
    report = fail_each(*traffic(), *app("careless-" + habit), "--fail-on-drop", status=1)
    (finding,) = report["injections"]["findings"]
    assert (report["verdict"], report["undisturbed"]["verdict"], finding["kind"]) == ("suspect", "enough", kind)
    assert finding["site"].endswith(line_with("allocate_heap(request.size()")) and what in finding["what"]
    again = pbufkit.report(*shlex.split(finding["command"])[1:])["injections"]
    assert (again["tried"], again["findings"]) == (1, [finding | {"count": 1}])


def test_replay_repeats_a_run_and_the_next_command_debugs_it(pbufkit, app):
    text = pbufkit("exhaust", "--fail-each", *datagrams(), *app("careless-crash")).stdout
    assert text.startswith("A failed allocation does harm: 1 finding.") and "there is always memory" in text
    command = ["env" if word == "gdb --args" else word for word in shlex.split(text.split("Next: ")[1])[1:]]
    result = pbufkit(*command, "--json=-")
    assert command[0] == "replay" and "env" in command and "there is always memory" in result.stderr
    assert json.loads(result.stdout)["verdict"] == "suspect"


@pytest.mark.parametrize("traffic", [echoes, lambda: SCENARIO + ["--loss=5%", "--rx-ring=4"]])
def test_the_echo_has_the_same_harmless_failures_on_both_boards(fail_each, examples, traffic):
    built_in, own = fail_each(*traffic()), fail_each(*traffic(), "--app", examples / "echo_app")
    assert_harmless(own)
    assert own["injections"] == built_in["injections"]
    assert "pbuf_pool for rx_queue" in [site["site"] for site in own["injections"]["sites"]]


def test_the_stand_in_and_modbus_app_come_to_no_harm(fail_each, examples):
    assert_harmless(fail_each(*capture_of(web())))
    talk = Talk((40000, 502))
    for number in range(3):
        talk.say(HOST, struct.pack("!HHHBBHH", number, 0, 6, 1, 3, 5, 1))
        talk.say(DEVICE, struct.pack("!HHHBBBH", number, 0, 5, 1, 3, 2, 5)).wait(100_000)
    assert_harmless(fail_each(*capture_of(talk.close()), "--app", examples / "modbus_app"))


def test_to_drop_a_datagram_or_end_one_connection_is_no_harm(fail_each, app):
    assert_harmless(fail_each(*datagrams(), *app("careless-not")))
    assert_harmless(fail_each(*echoes(), *app("careless-not")))


def test_a_counter_that_is_one_behind_is_not_wrong(fail_each, app):
    talks = [Talk((40000 + n, 7), start=n * 10**7).say(HOST, b"?").say(DEVICE, bytes([n])).close() for n in (1, 2, 3)]
    assert_harmless(fail_each(*capture_of(*talks), *app("careless-count")))


def test_what_is_wrong_without_any_failure_is_no_finding_and_not_enough(fail_each, app):
    for habit, flags, verdict in [("leak-heap", [], "suspect"), ("assert", [], "suspect"),
                                  ("", ["--ip=192.0.2.9", "--promiscuous"], "unknown"),
                                  ("", ["--pool-size=1", "--service-time=5ms"], "short")]:
        report = fail_each(*datagrams(5), *app(habit), *flags)
        assert report["verdict"] == report["undisturbed"]["verdict"] == verdict
        assert "leak" not in [finding["kind"] for finding in report["injections"]["findings"]]


def test_few_allocations_are_all_tried_and_of_many_only_some(fail_each):
    for count, least, most in [(16, 16, 16), (3000, 11, 17)]:
        (site,) = fail_each(*datagrams(count))["injections"]["sites"]
        assert site["allocations"] == count and least <= site["tried"] <= most


def test_every_format_has_the_finding_and_is_the_same_twice(pbufkit, app):
    def outputs():
        text = pbufkit("exhaust", "--fail-each", *traffic, *app("careless-leak"), "--json=a", "--csv=b", "--html=c")
        return [text.stdout, *[pathlib.Path(name).read_text() for name in "abc"]]

    traffic = datagrams()
    first = outputs()
    assert first == outputs() and all(line_with("allocate_heap(40)") in output for output in first)
    assert [(row["kind"], row["count"]) for row in csv.DictReader(first[2].splitlines()) if row["kind"]] == [
        ("leak", "2")]


def test_a_number_that_no_allocation_has_is_no_evidence(pbufkit):
    for command in ("replay", "exhaust"):
        assert "no allocation number 99" in pbufkit.report(command, *datagrams(), "--fail-at=99")["verdict_reason"]
    assert "--fail-at refused" in pbufkit("replay", *datagrams(), "--fail-at=1").stdout
    for flags in (["--fail-at=0"], ["--fail-each", "--fail-at=1"], ["--fail-each", "--sweep=pool-size=1..2"]):
        assert "--fail-at" in pbufkit.refusal("exhaust", *datagrams(), *flags)


def test_ctrl_c_ends_it_with_what_it_has(pbufkit, app):
    arguments = ["exhaust", "--fail-each", *datagrams(), *app("careless-hang"), "--app-timeout=60s", "--json=-"]
    with subprocess.Popen([pbufkit.path, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
        while command.poll() is None and not pathlib.Path("hanging").exists():
            time.sleep(0.02)
        command.send_signal(signal.SIGINT)
        report = json.loads(command.communicate(timeout=10)[0])
    assert (command.returncode, report["verdict"], report["injections"]["findings"]) == (2, "unknown", [])
