"""`replay` and `exhaust`: what they find, and what they write."""
import csv
import os
import pathlib
import shlex

import pytest

from support import captures, frames
from support.programs import SAMPLES, run, tool, tshark

BURST = SAMPLES / "burst.pcap"
UNSOUND = "_ws.malformed || " + " || ".join(f"{name}.checksum.status == 0" for name in ("ip", "udp", "tcp", "icmp"))


def rows_of(path):
    return list(csv.DictReader(pathlib.Path(path).read_text().splitlines()))


def test_the_sample_runs_the_pool_dry_and_the_report_says_who_held_it(pbufkit):
    text = pbufkit("replay", BURST).stdout
    assert text.startswith("Memory ran out at frame 69") and "rx_queue held 16 of its 16" in text and "\x1b" not in text
    report = pbufkit.report("replay", BURST, "--fail-on-drop", status=1)
    failure = report["first_failure"]
    assert (failure["frame"], failure["resource"], failure["holders"]) == (69, "pbuf_pool", {"rx_queue": 16})
    assert report["pools"]["pbuf_pool"]["failures"] == report["frames"]["dropped"]["no_buffer"] == 14


def test_the_suggested_sweep_names_the_smallest_lossless_pool(pbufkit):
    suggestion = shlex.split(pbufkit("replay", BURST).stdout.split("Next: pbufkit ")[1])
    smallest = pbufkit.report(*suggestion)["smallest_lossless"]
    assert pbufkit.report("replay", BURST, "--pool-size", smallest, "--fail-on-drop")["lost"] == 0
    assert pbufkit.report("replay", BURST, "--pool-size", smallest - 1)["lost"] > 0


@pytest.mark.parametrize("traffic", [
    [BURST], ["--scenario=mixed", "--loss=2%", "--pool-bufsize=128", "--pool-size=192"]], ids=["capture", "scenario"])
@pytest.mark.slow
def test_replies_repeat_to_the_byte_and_tshark_finds_them_sound(pbufkit, traffic):
    assert pbufkit.report("replay", *traffic, "--out=a.pcap") == pbufkit.report("replay", *traffic, "--out=b.pcap")
    assert captures.frames_in("a.pcap") and pathlib.Path("a.pcap").read_bytes() == pathlib.Path("b.pcap").read_bytes()
    assert tshark("a.pcap", "-Y", UNSOUND) == []


@pytest.mark.slow
def test_tshark_does_see_a_bad_checksum():
    name = captures.save(captures.pcap([(0, frames.udp(b"right")[:-1] + b"?")]))
    assert len(tshark(name, "-Y", UNSOUND)) == 1


@pytest.mark.parametrize("flags, peak, lost", [
    ([], 2, 0), (["--speed=1000"], 10, 0), (["--speed=1000", "--rx-ring=10"], 16, 4), (["--app-delay=1s"], 10, 0),
    (["--service-time=0", "--link-rate=0"], 1, 0), (["--filter=tcp", "--ip=192.0.2.2"], 0, 0),
    (["--app-delay=1s", "--loop=2", "--policy=greedy"], 16, 4), (["--app-delay=1s", "--loop=2"], 15, 6),
    (["--speed=1000", "--pool-bufsize=256", "--pool-size=47"], 45, 1)])
def test_the_device_flags_decide_the_peak(pbufkit, flags, peak, lost):
    name = captures.save(captures.pcap(captures.evenly([frames.udp(bytes(1000))] * 10, gap=100)))
    report = pbufkit.report("replay", name, *flags)
    assert (report["pools"]["pbuf_pool"]["peak"], report["lost"]) == (peak, lost)


def test_a_slow_reader_jams_only_the_greedy_policy(pbufkit):
    text = " ".join(pbufkit("replay", "--scenario=slow-reader", "--policy=greedy").stdout.split())
    assert "The device jammed" in text and "tcp_unread held 16" in text
    assert pbufkit.report("replay", "--scenario=slow-reader")["jam"] is None


@pytest.mark.slow
def test_annotations_name_each_dropped_frame(pbufkit):
    report = pbufkit.report("replay", BURST, "--annotate=notes.pcapng")
    comments = tshark("notes.pcapng", "-Tfields", "-eframe.comment")
    dropped = [number for number, text in enumerate(comments, 1) if text.startswith("dropped: no_buffer; pool 16")]
    assert (len(comments), dropped[0], len(dropped)) == (report["frames"]["read"], 69, 14)
    assert tshark("notes.pcapng", "-x") == tshark(BURST, "-x")


def test_the_timeline_keeps_the_peak_and_every_failure(pbufkit):
    pbufkit("replay", BURST, "--loop=50", "--csv=timeline.csv", "--json=report.json")
    rows = rows_of("timeline.csv")
    assert max(int(row["pool_rx_queue"]) for row in rows) == 16
    assert sum(int(row["failures"]) for row in rows) == pbufkit.report("replay", BURST, "--loop=50")["lost"]


def test_two_sweeps_name_the_lossless_pair_of_least_ram(pbufkit):
    report = pbufkit.report("exhaust", BURST, "--sweep=pool-size=10..100:10", "--sweep=pool-bufsize=128,512,1536",
                            "--csv=sweep.csv")
    lossless = [int(row["ram"]) for row in rows_of("sweep.csv") if row["failures"] == "0"]
    assert len(report["points"]) == 30 and report["cheapest_lossless"]["ram"] == min(lossless) < max(lossless)


def test_a_sweep_says_where_less_is_better_and_what_to_try_if_nothing_is_enough(pbufkit):
    assert pbufkit("exhaust", BURST, "--sweep=service-time=0..40us:5us").stdout.startswith("Nothing fails up to")
    assert pbufkit("exhaust", BURST, "--sweep=mss=536,1460").stdout.startswith("Every setting has 14 frames lost")
    suggestion = pbufkit("exhaust", BURST, "--sweep=pool-size=1..10").stdout.split("Next: pbufkit ")[1]
    assert pbufkit.report(*shlex.split(suggestion))["smallest_lossless"] == 30


def test_sweeps_compare_heaps_and_show_goodput(pbufkit):
    heaps = pbufkit.report("exhaust", "--scenario=tcp-bulk", "--sweep=heap=first-fit,tlsf,size-class,libc")["points"]
    assert heaps[0]["worst_search"] > heaps[1]["worst_search"] == 1 and heaps[3]["value"] == "libc"
    small, large = pbufkit.report("exhaust", "--scenario=tcp-bulk", "--sweep=heap-size=2000,32000")["points"]
    assert large["goodput"] > 2 * small["goodput"] > 0


@pytest.mark.release_only
def test_ten_times_the_frames_take_no_more_memory_and_no_more_mallocs(pbufkit):
    def measure(count):
        name = captures.save(captures.pcap(captures.evenly([frames.udp(bytes(18))] * count, gap=60)))
        command = [pbufkit.path, "replay", name, "--html=out.html", "--csv=out.csv", "--out=/dev/null"]
        preload = {"LD_PRELOAD": str(pbufkit.path.parents[1] / "tests/libcount_mallocs.so")}
        mallocs = run(*command[:3], "--out=/dev/null", env=os.environ | preload).stderr.split("mallocs: ")[1]
        return int(run(tool("time"), "--format=%M", *command).stderr), int(mallocs)

    (short_kib, short_mallocs), (long_kib, long_mallocs) = measure(200_000), measure(2_000_000)
    os.remove("in.pcap")
    assert long_kib < min(1.1 * short_kib, 32 * 1024) and abs(long_mallocs - short_mallocs) < 20
