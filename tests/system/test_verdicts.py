"""A verdict needs evidence."""
import random
import re

import pytest

from support import frames
from support.captures import evenly, pcap, save
from support.programs import SAMPLES, read_report

BURST = SAMPLES / "burst.pcap"
DEVICE = SAMPLES / "lwip-device/capture.pcap"
STATUS = {"enough": 0, "short": 1, "suspect": 1, "unknown": 2}
FIRST_LINES = {
    "enough": "Memory never ran out|The smallest lossless|The lossless pair|Nothing fails|The configuration is large",
    "short": "Memory ran out|No setting is|Every setting has|The configuration of .* is too small",
    "unknown": "Cannot tell: "}
IPV6 = frames.DEVICE_MAC + frames.HOST_MAC + b"\x86\xdd\x60" + bytes(60)


def judged(pbufkit, *arguments):
    """The report, once its verdict has been checked against the first line, the page and the exit status."""
    result = pbufkit(*arguments, "--json=report.json", "--html=report.html", "--fail-on-drop", status=None)
    report = read_report("report.json")
    verdict, first_line = report["verdict"], result.stdout.splitlines()[0]
    assert result.returncode == STATUS[verdict] and re.match(FIRST_LINES[verdict], first_line), arguments
    assert (verdict == "unknown") == (len((report["verdict_reason"] or "").split(". ")) > 1), "a reason and a remedy"
    with open("report.html") as page:
        assert re.search(f'<body class="{verdict}">\\s*<header>\\s*<h1>({FIRST_LINES[verdict]})', page.read())
    return report


@pytest.mark.parametrize("content, flags, reason", [
    ([], [], "no frame addressed"),
    ([frames.arp_request(), frames.udp(b"x")], ["--mac=02:00:00:00:00:99"], "did not get past"),
    ([frames.arp_request()], ["--ip=192.0.2.2"], "no frame addressed"),
    ([frames.udp(b"x")], ["--filter=tcp", "--ip=192.0.2.2"], "no frame addressed"),
    ([frames.udp(b"damaged")[:-1] + b"?"], [], "did not get past"),
    ([frames.udp(b"x"), IPV6], ["--no-ipv6"], "no IPv6"),
    (frames.dialogue(7), ["--loss=100%"], "no frame"),
], ids=["empty", "wrong_mac", "only_arp", "filtered", "damaged", "ipv6", "all_lost"])
def test_a_capture_that_tries_nothing_is_no_evidence(pbufkit, content, flags, reason):
    name = save(pcap(evenly(content)))
    assert reason in judged(pbufkit, "replay", name, *flags)["verdict_reason"]
    sweep = judged(pbufkit, "exhaust", name, "--sweep=pool-size=4..6", *flags)
    assert (sweep["verdict"], sweep["smallest_lossless"]) == ("unknown", None)
    assert {point["verdict"] for point in sweep["points"]} == {"unknown"}


def test_a_sweep_never_chooses_a_point_at_which_a_conversation_broke(pbufkit):
    name = save(pcap(evenly(frames.dialogue(device_initial=1234))))
    sweep = judged(pbufkit, "exhaust", name, "--outage=7ms+1000s", "--sweep=pool-size=16,32")
    assert (sweep["verdict"], sweep["smallest_lossless"]) == ("unknown", None)
    assert "1 of 1 conversation did not complete" in sweep["verdict_reason"]


def test_a_failure_counts_even_where_the_rest_is_in_doubt(pbufkit):
    name = save(pcap(evenly(frames.dialogue(device_initial=1234))))
    report = judged(pbufkit, "replay", name, "--pool-bufsize=256", "--pool-size=4")
    assert report["verdict"] == "short" and report["conversations"]["completed"] == 0


def test_clients_that_never_arrive_are_no_evidence(pbufkit):
    sweep = judged(pbufkit, "exhaust", "--scenario=tcp-bulk", "--loss=100%", "--sweep=pool-size=1..3")
    assert (sweep["verdict"], sweep["smallest_lossless"]) == ("unknown", None) and "--loss" in sweep["verdict_reason"]


def test_a_scenario_on_a_slow_link_runs_until_the_clients_are_done(pbufkit):
    report = judged(pbufkit, "replay", "--scenario=fragments", "--link-rate=1M", "--pool-size=64", "--heap-size=64000")
    assert report["clients"]["echoed_bytes"] == report["clients"]["offered_bytes"] and report["duration"] > 4


@pytest.mark.parametrize("flags", ["udp-burst --family=both --pool-size=200", "tcp-bulk --delay=50ms",
                                   "udp-burst --family=both --pool-size=200 --delay=200ms",
                                   "short-connections --app-delay=300ms --pool-size=40"])
def test_enough_means_that_every_byte_and_probe_came_back(pbufkit, flags):
    report = judged(pbufkit, "replay", "--scenario", *flags.split())
    clients = report["clients"]
    assert report["verdict"] == "enough"
    assert (clients["echoed_bytes"], clients["probes_answered"]) == (clients["offered_bytes"], clients["probes"])


def test_what_the_wire_loses_is_counted(pbufkit):
    report = judged(pbufkit, "replay", "--scenario=udp-burst", "--pool-size=200", "--loss=5%")
    assert report["clients"]["echoed_bytes"] < report["clients"]["offered_bytes"]
    assert 0.03 < report["clients"]["lost_on_wire"] / (report["frames"]["read"] + report["frames"]["sent"]) < 0.07


def test_bytes_and_time_cover_the_same_span(pbufkit):
    report = judged(pbufkit, "replay", "--scenario=tcp-bulk", "--duration=10ms")
    assert 1e6 < report["clients"]["goodput"] < 100e6 and "not done after 10 ms" in report["verdict_reason"]


def test_a_jam_is_dated_from_its_start_and_names_the_connection(pbufkit):
    flags = ["replay", "--scenario=slow-reader", "--policy=greedy"]
    report = judged(pbufkit, *flags)
    assert report["jam"]["time"] == report["first_failure"]["time"] and not report["jam"]["recovered"]
    headline = pbufkit(*flags).stdout.splitlines()[0]
    assert report["jam"]["flows"][0]["flow"] in headline and "it never recovered" in headline


def test_each_jam_has_its_own_length_and_holders(pbufkit):
    def flood(start, seconds, frame):
        return [(start + step * 100_000, frame) for step in range(seconds * 10)]

    fragments = [frames.ping(bytes(3000))[index] for index in (0, 1)]
    records = flood(0, 3, frames.udp(b"waits")) + evenly(fragments, gap=1)
    records[-2:] = [(10_000_000 + time, frame) for time, frame in records[-2:]]
    report = judged(pbufkit, "replay", save(pcap(records + flood(11_000_000, 5, frames.udp(b"late")))),
                    "--pool-size=2", "--policy=greedy", "--app-delay=2s")
    first, second = report["jams"]
    assert (first["holders"], first["recovered"]) == ({"echo_queue": 2}, True) and 1.5 < first["duration"] < 2
    assert (second["holders"], second["recovered"], second["time"]) == ({"reassembly": 2}, False, 11)
    assert report["jam"] == second


def random_memory(chance):
    choices = {"pool-size": [1, 2, 5, 16, 40], "pool-bufsize": [128, 512, 1536], "heap-size": [600, 2000, 8000, 32000],
               "heap": ["first-fit", "tlsf", "libc"], "policy": ["fair", "greedy"], "tcp-connections": [1, 2, 8],
               "tcp-segments": [2, 64], "link-rate": ["1M", "10M", "100M"], "service-time": [0, "50us", "1ms"],
               "app-delay": [0, "5ms"], "mss": [536, 1460]}
    memory = {flag: chance.choice(values) for flag, values in choices.items() if chance.random() < 0.3}
    if memory.get("heap") == "tlsf":
        memory["heap-size"] = 16000
    return memory


def random_traffic(chance):
    if chance.random() < 0.5:
        choices = {"loss": ["2%", "30%", "100%"], "duplicate": ["50%"], "reorder": ["20%"], "clients": [1, 2, 7],
                   "duration": ["1ms", "50ms", "3s"], "delay": [0, "20ms"]}
        name = chance.choice(
            ["udp-burst", "fragments", "tcp-bulk", "tcp-chatty", "slow-reader", "short-connections", "mixed"]
        )
        flags = [f"--{flag}={chance.choice(values)}" for flag, values in choices.items() if chance.random() < 0.25]
        return [f"--scenario={name}", f"--seed={chance.randrange(99)}", *flags]
    if chance.random() < 0.4:
        return [chance.choice([BURST, DEVICE]), f"--speed={chance.choice([0.1, 1, 50])}"]
    kinds = [
        [frames.arp_request()],
        [frames.udp(bytes(700))] * 9,
        frames.ping(bytes(5000)),
        frames.ping(bytes(4000))[1:],
        frames.dialogue(7),
        [IPV6],
        [frames.tcp(1, 1, data=bytes(9000))],
    ]
    sequence = [frame for _ in range(chance.randrange(5)) for frame in chance.choice(kinds)]
    return [save(pcap(evenly(sequence, gap=chance.choice([1, 100, 400_000])))), "--ip=192.0.2.2"]


def check_figures(report):
    failures = report["heap"]["failures"] + sum(pool["failures"] for pool in report["pools"].values())
    assert report["lost"] <= report["frames"]["read"] + report.get("conversations", {}).get("frames_played", 0)
    assert (report["verdict"] == "short") == (failures != 0) and (
        failures != 0 or report["lost"] + report["unsent"] == 0
    )
    assert all(usage["peak"] <= usage["capacity"] for usage in [report["heap"], *report["pools"].values()])
    assert all(jam["time"] + jam["duration"] <= report["duration"] + 1e-9 for jam in report["jams"])
    if clients := report.get("clients"):
        assert clients["goodput"] <= report["settings"]["link-rate"] and clients["wrong_bytes"] == 0
        assert clients["echoed_bytes"] <= clients["offered_bytes"] and clients["probes_answered"] <= clients["probes"]
        if report["verdict"] == "enough" and clients["lost_on_wire"] == 0:
            assert clients["echoed_bytes"] == clients["offered_bytes"]
            assert clients["probes_answered"] == clients["probes"]


def check_random_run(pbufkit, seed):
    chance = random.Random(seed)
    traffic, memory = random_traffic(chance), random_memory(chance)
    flags = traffic + [f"--{flag}={value}" for flag, value in memory.items()]
    check_figures(judged(pbufkit, "replay", *flags))
    swept, values = chance.choice([("pool-size", "2,24,90"), ("heap-size", "3000,12000,60000")])
    best = judged(pbufkit, "exhaust", *flags, f"--sweep={swept}={values}")
    assert (best["verdict"] == "enough") == (best["smallest_lossless"] is not None)
    if best["verdict"] == "enough":
        assert judged(pbufkit, "replay", *flags, f"--{swept}", best["smallest_lossless"])["verdict"] == "enough"


@pytest.mark.release_only
@pytest.mark.parametrize("hundred", range(3))
def test_verdict_first_line_status_and_figures_agree_on_random_runs(pbufkit, hundred):
    for seed in range(100 * hundred, 100 * hundred + 100):
        print("seed", seed)
        check_random_run(pbufkit, seed)
