"""`size`."""
import pathlib
import re
import resource

import pytest

from lwip_runs import score_all
from support import captures, frames
from support.frames import ACK, FIN, PSH, RST, SYN
from support.programs import DATA, SAMPLES

DEVICE = SAMPLES / "lwip-device"
OPTIONS = ["--lwipopts", DEVICE / "lwipopts.h"]
STATISTICS = ["--stats", DEVICE / "stats.txt"]
AT_ONCE = ["--service-time=0", "--link-rate=0", "--ip=192.0.2.2"]


def check_against_lwip(scores):
    assert scores and all(score.found_the_device and score.is_enough() for score in scores)
    assert all(score.is_thrifty() for score in scores)
    assert all(score.is_close("TCP_PCB") and score.is_close("REASSDATA") for score in scores)
    for name in ("heap", "PBUF_POOL", "TCP_SEG"):
        assert sum(score.is_close(name) for score in scores) >= 0.8 * len(scores), name


def test_the_bundled_runs_of_real_lwip(pbufkit):
    check_against_lwip(score_all(pbufkit.path, DATA / "lwip-runs"))


def test_all_reference_runs_of_real_lwip(pbufkit, shared):
    scores = score_all(pbufkit.path, shared / "data/lwip-runs")
    check_against_lwip(scores)


def connection(port):
    """A request and its answer of 100 bytes. The device closes first, so it ends in TIME_WAIT."""
    def step(sequence, acknowledgment, flags=ACK, size=0, back=False):
        return frames.tcp(sequence, acknowledgment, flags, bytes(size), (port, 502), back)

    return [step(0, 0, SYN), step(0, 1, SYN | ACK, back=True), step(1, 1), step(1, 1, ACK | PSH, 10),
            step(1, 11, ACK | PSH, 100, True), step(11, 101), step(101, 11, ACK | FIN, back=True),
            step(11, 102, ACK | FIN), step(102, 12, back=True)]


def sizes(pbufkit, sequence, *flags):
    name = captures.save(captures.pcap(captures.evenly(sequence, gap=10)))
    return pbufkit.report("size", name, *OPTIONS, *AT_ONCE, *flags)


def test_time_wait_counts_in_the_statistic_but_not_in_the_need(pbufkit):
    options = sizes(pbufkit, [frame for port in range(2000, 2020) for frame in connection(port)])["options"]
    blocks = options["MEMP_NUM_TCP_PCB"]
    assert (blocks["estimate"], blocks["need"]) == (20, 1)
    assert options["MEM_SIZE"]["floor"] == 8 + 16 + 56 + 100


def test_an_answer_is_not_taken_to_be_written_before_its_request(pbufkit):
    exchanges = connection(2000)[:3]
    for n in range(5):  # Each request also acknowledges the answer before it.
        exchanges += [frames.tcp(1 + 10 * n, 1 + 100 * n, ACK | PSH, bytes(10), (2000, 502)),
                      frames.tcp(1 + 100 * n, 11 + 10 * n, ACK | PSH, bytes(100), (2000, 502), back=True)]
    options = sizes(pbufkit, exchanges)["options"]
    assert (options["MEM_SIZE"]["estimate"], options["MEMP_NUM_TCP_SEG"]["estimate"]) == (8 + 16 + 56 + 100, 1)


def test_a_connection_may_have_begun_before_the_capture(pbufkit):
    report = sizes(pbufkit, connection(2000)[3:6])
    assert report["options"]["MEMP_NUM_TCP_SEG"]["estimate"] == 1 and "began before" in str(report["assumptions"])


def test_more_connections_and_the_drivers_ring_add_to_the_need(pbufkit):
    one = sizes(pbufkit, connection(2000))["options"]
    more = sizes(pbufkit, connection(2000), "--connections=10", "--rx-ring=4")["options"]
    assert more["MEM_SIZE"]["need"] == 10 * one["MEM_SIZE"]["need"] and more["MEMP_NUM_TCP_PCB"]["need"] == 10
    assert more["PBUF_POOL_SIZE"]["estimate"] == one["PBUF_POOL_SIZE"]["estimate"] + 4


def test_an_address_that_is_not_in_the_capture_gets_no_lines(pbufkit):
    result = pbufkit("size", DEVICE / "capture.pcap", *OPTIONS, "--ip=192.0.2.99", "--fail-on-drop", status=2)
    assert "#define" not in result.stdout and "Did you mean --ip 192.0.2.2?" in result.stderr


def test_one_direction_lowers_no_size(pbufkit):
    arguments = ["size", DEVICE / "capture.pcap", *OPTIONS, *STATISTICS, "--filter=arp or dst host 192.0.2.2"]
    assert pbufkit(*arguments).stdout.startswith("Cannot tell: the capture does not show what 192.0.2.2 sent")
    assert all(size["recommended"] >= size["configured"] for size in pbufkit.report(*arguments)["options"].values())


def test_headers_without_options_give_the_same_sizes(pbufkit):
    def needs(snap_length):
        records = captures.evenly(captures.frames_in(DEVICE / "capture.pcap"))
        report = pbufkit.report("size", captures.save(captures.pcap(records, snap_length=snap_length)), *OPTIONS)
        return [(size["need"], size["ceiling"]) for size in report["options"].values()]

    assert needs(54) == needs(1514)


def test_the_floor_owes_nothing_to_the_assumed_speed_and_the_verdict_names_it(pbufkit):
    arguments = ["size", DEVICE / "capture.pcap", *OPTIONS, "--service-time=1s"]
    assert pbufkit.report(*arguments)["options"]["PBUF_POOL_SIZE"]["floor"] == 1
    assert "--service-time." in pbufkit(*arguments).stdout


def test_options_that_the_device_cannot_be_running_are_doubted(pbufkit):
    pathlib.Path("other.h").write_text("#define MEM_SIZE 30000\n")
    assert "does not run these options" in pbufkit("size", DEVICE / "capture.pcap", "--lwipopts=other.h").stderr


def test_the_pasted_lines_pass_lwips_rules_and_are_enough(pbufkit):
    capture = DEVICE / "capture.pcap"
    starved = pbufkit("size", capture, *OPTIONS, "--heap-size=500", "--fail-on-drop", status=1)
    assert "too small: MEM_SIZE" in starved.stdout
    text = (DEVICE / "lwipopts.h").read_text()
    for line, name in re.findall(r"(#define (\w+) .*)", pbufkit("size", capture, *OPTIONS, *STATISTICS).stdout):
        text += f"#undef {name}\n{line}\n"
    pathlib.Path("new.h").write_text(text)
    assert pbufkit.report("options", "new.h", "--fail-on-drop")["options"]["MEM_SIZE"]["value"] < 64000
    again = pbufkit.report("size", capture, "--lwipopts=new.h")
    assert again["suspects"] == [] and all(size["need"] <= size["configured"] for size in again["options"].values())


def test_only_statistics_pass_fail_on_drop(pbufkit):
    arguments = ["size", DEVICE / "capture.pcap", *OPTIONS]
    alone = pbufkit(*arguments, "--fail-on-drop", status=2)
    assert "--stats" in alone.stderr and "probably save" in alone.stdout and "#define" not in alone.stdout
    assert "#define MEM_SIZE" in pbufkit(*arguments, *STATISTICS, "--fail-on-drop").stdout


def test_resets_after_the_end_are_no_connections(pbufkit):
    def resets(port):
        return [frames.tcp(12, 0, RST, ports=(port, 502)), frames.tcp(102, 0, RST, ports=(port + 100, 502), back=True)]

    report = sizes(pbufkit, [frame for port in range(2000, 2010) for frame in connection(port) + resets(port)])
    blocks = report["options"]["MEMP_NUM_TCP_PCB"]
    assert (blocks["estimate"], blocks["need"]) == (10, 1) and "began before" not in str(report["assumptions"])


@pytest.mark.release_only
@pytest.mark.parametrize("flags", [[], ["--html=report.html"]], ids=["json", "html"])
def test_time_is_linear_with_eight_thousand_connections_at_once(pbufkit, flags):
    def seconds_for(count):
        steps = zip(*(connection(port) for port in range(2000, 2000 + count)))
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        report = sizes(pbufkit, [frame for step in steps for frame in step], *flags)
        assert report["options"]["MEMP_NUM_TCP_PCB"]["need"] == count
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    assert seconds_for(8000) < 30 * seconds_for(800)  # Quadratic would be 100.


@pytest.mark.parametrize("flag", ["--sack=off", "--stall-time=1s", "--policy=fair", "--heap=tlsf", "--app-delay=1ms",
                                  "--port=80", "--descriptors=8", "--reserved-heap=100", "--vlan=5", "--no-ipv6"])
def test_the_flags_of_our_own_stack_are_refused(pbufkit, flag):
    device = SAMPLES / "lwip-device"
    message = pbufkit.refusal("size", device / "capture.pcap", "--lwipopts", device / "lwipopts.h", flag)
    assert flag.split("=")[0] in message
