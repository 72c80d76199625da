"""Bad usage and bad input give status 2 and one message, and lose nothing."""
import gzip
import os
import pathlib
import resource
import shutil

import pytest

from support import captures, frames
from support.programs import CLIENT, SAMPLES, read_report

BURST = SAMPLES / "burst.pcap"


@pytest.mark.parametrize("arguments, cause", [
    ([], "no command"), (["replay"], "no traffic"), (["replay", "absent.pcap"], "No such file"),
    (["replay", "."], "directory"), (["replay", SAMPLES / "fragmentation.txt"], "is not a capture"),
    (["replay", BURST, "--bogus"], "--bogus"), (["replay", BURST, "--pool-size=0"], "out of range"),
    (["replay", BURST, "--pool-size=-1"], "not understood"), (["replay", BURST, "--heap-size=1GiB"], "out of range"),
    (["replay", BURST, "--align=3"], "power of two"), (["replay", BURST, "--rx-ring=17"], "more than the pool"),
    (["replay", BURST, "--pool-size=1000000"], "over the limit"), (["replay", BURST, "--speed=0"], "--speed"),
    (["replay", BURST, "--heap=tlsf", "--heap-size=64"], "no room"), (["replay", BURST, "--filter=(("], "--filter"),
    (["replay", BURST, "--ip=224.0.0.1"], "--ip"), (["replay", BURST, "--json=absent/x"], "cannot write"),
    (["replay", BURST, "--json=x", "--html=./x"], "two outputs"), (["replay", "--scenario=x"], "is unknown"),
    (["exhaust", BURST, "--sweep=pool-size=1..1000000"], "10000 points"),
    (["exhaust", BURST, "--sweep=pool-size=9..1"], "backwards"), (["exhaust", BURST, "--sweep=x=1"], "not understood"),
    (["replay", BURST, "--json", ""], "name is empty"), (["replay", BURST, "--json", "--csv"], "name is missing"),
    (["replay", BURST, "--heap=tlsf", "--size-classes=4x1600"], "no bearing"),
    (["heap", BURST], "binary"), (["heap", "/dev/zero"], "binary"), (["size", BURST], "--lwipopts"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_message_names_the_cause(pbufkit, arguments, cause):
    assert cause in pbufkit.refusal(*arguments)


@pytest.mark.parametrize("flag", ["--json", "--csv", "--html", "--out", "--annotate"])
def test_a_full_disk_is_an_error_and_the_report_still_comes(pbufkit, flag):
    result = pbufkit("replay", BURST, flag, "/dev/full", status=2)
    assert result.stderr.count("\n") == 1 and "No space left" in result.stderr
    ends_the_run = flag in ("--out", "--annotate")
    assert result.stdout.startswith("Cannot tell: the run ended early" if ends_the_run else "Memory ran out")


def disk_full_after(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize("flag", ["--json", "--csv", "--html", "--out", "--annotate"])
def test_a_file_that_cannot_be_written_whole_leaves_the_earlier_one(pbufkit, flag):
    pbufkit("replay", BURST, flag, "kept")
    earlier = pathlib.Path("kept").read_bytes()
    message = pbufkit.refusal("replay", BURST, flag, "kept", **disk_full_after(1000))
    assert "too large" in message and pathlib.Path("kept").read_bytes() == earlier
    first_part = ["kept.unfinished-1"] if flag in ("--out", "--annotate") else []
    assert sorted(os.listdir()) == ["kept", *first_part]
    assert all(name in message and pathlib.Path(name).read_bytes() == earlier[:1000] for name in first_part)


@pytest.mark.usefixtures("can_use_tap")
def test_a_recording_that_fills_the_disk_keeps_what_was_written(pbufkit):
    for name in ("live.pcap", "live.unfinished-1.pcap", "live.unfinished-2.pcap"):
        result = pbufkit("echo", "--record=live.pcap", "--", *CLIENT, "udp", *[1000] * 50, status=2,
                         **disk_full_after(20_000))
        assert name in result.stderr and os.path.getsize(name) == 20_000
        assert pbufkit.report("replay", name)["frames"]["handled"] >= 9
    assert len(os.listdir()) == 3


@pytest.mark.usefixtures("can_use_tap")
def test_only_another_recording_replaces_a_recording(pbufkit):
    record = ["echo", "--record=live.pcap", "--"]
    pbufkit(*record, *CLIENT, "udp", 100)
    earlier = pathlib.Path("live.pcap").read_bytes()
    assert "cannot run" in pbufkit.refusal(*record, "no-such-program")
    for flag in ("--html", "--out", "--annotate"):
        assert "would overwrite" in pbufkit.refusal("replay", flag, "live.pcap", BURST)
    assert os.listdir() == ["live.pcap"] and pathlib.Path("live.pcap").read_bytes() == earlier
    pbufkit(*record, *CLIENT, "udp", 200)
    assert pathlib.Path("live.pcap").read_bytes() != earlier


ONE_FRAME = captures.evenly([frames.udp(b"x")])
USERS_FILES = {
    "a.pcap": captures.pcap(ONE_FRAME, nanoseconds=True), "a.pcapng": captures.pcapng(ONE_FRAME),
    "a.pcap.gz": gzip.compress(captures.pcap(ONE_FRAME)), "capture.html": captures.pcap(ONE_FRAME),
    "firmware.elf": b"\x7fELF\1\1\1\0", "ram.bin": bytes(8192), "lwipopts.h": b"#define MEM_SIZE 1600\n",
    "console.log": b"MEM HEAP\n", "script.csv": b"op,id,size\nMALLOC,a,100\n",
    "compile_commands.json": b'[{"directory": "/", "file": "mem.c"}]',
}


@pytest.mark.parametrize("flag", ["--json", "--csv", "--html", "--out", "--annotate", "--record"])
def test_no_output_replaces_a_file_that_a_glob_put_in_its_place(pbufkit, flag):
    command, rest = ("echo", ["--", "true"]) if flag == "--record" else ("replay", [BURST])
    for name, content in USERS_FILES.items():
        assert f"would overwrite {name}" in pbufkit.refusal(command, flag, captures.save(content, name), *rest)
        assert pathlib.Path(name).read_bytes() == content


@pytest.mark.parametrize("arguments, flags", [
    (["replay", BURST], ["--json", "--csv", "--html", "--out", "--annotate"]),
    (["exhaust", BURST, "--sweep=pool-size=8,9"], ["--csv"]), (["heap", SAMPLES / "fragmentation.txt"], ["--csv"]),
    (["options", SAMPLES / "lwip-device/lwipopts.h"], ["--csv"]), (["inspect", SAMPLES / "console.txt"], ["--csv"]),
], ids=["replay", "exhaust", "heap", "options", "inspect"])
def test_an_output_replaces_an_earlier_one_whatever_its_name(pbufkit, arguments, flags):
    outputs = [f"{flag}={flag[2:]}" for flag in flags]
    pbufkit(*arguments, *outputs)
    earlier = {name: os.stat(name).st_ino for name in os.listdir()}
    pbufkit(*arguments, *outputs)
    assert len(earlier) == len(flags) and all(os.stat(name).st_ino != node for name, node in earlier.items())


def test_a_report_replaces_text_that_is_named_for_it_but_no_capture_of_ours(pbufkit):
    pbufkit("replay", BURST, "--json", captures.save(b"earlier", "report.JSON"), "--out=out", "--annotate=notes")
    assert read_report("report.JSON")["lost"] == 14
    assert all("would overwrite" in pbufkit.refusal("replay", BURST, "--html", name) for name in ("out", "notes"))


def test_names_in_latin_1_give_valid_utf_8(pbufkit):
    name = captures.save(b"malloc gr\xf6\xdfe 8\nmalloc \xc3\xa9 8\n", os.fsdecode(b"caf\xe9.txt"))
    pbufkit("heap", name, "--json=json", "--csv=csv", "--html=html")
    json, csv, html = (pathlib.Path(each).read_bytes().decode() for each in ("json", "csv", "html"))
    assert "caf\ufffd.txt" in html and all("gr\ufffd\ufffde" in text and "é" in text for text in (json, csv, html))


def test_an_output_keeps_its_link_and_its_permissions(pbufkit):
    pathlib.Path("real").touch(0o600)
    os.symlink("real", "link")
    pbufkit("replay", BURST, "--json=link")
    assert os.path.islink("link") and os.stat("real").st_mode & 0o777 == 0o600 and read_report("real")["lost"] == 14


@pytest.mark.parametrize("flag", ["--json", "--csv", "--html", "--out", "--annotate"])
def test_no_output_overwrites_an_input(pbufkit, flag):
    shutil.copy(BURST, "in.pcap")
    os.symlink("in.pcap", "link")
    assert "is an input" in pbufkit.refusal("replay", "in.pcap", flag, "link")
    with open("in.pcap") as redirected:
        assert "is an input" in pbufkit.refusal("replay", "-", flag, "in.pcap", stdin=redirected)
    assert pathlib.Path("in.pcap").read_bytes() == BURST.read_bytes()


@pytest.mark.parametrize("container, damage", [
    (captures.pcap, b"\x7f" * 99), (captures.pcapng, b"\6\0\0\0" + b"\x70" * 99)], ids=["pcap", "pcapng"])
def test_a_record_over_the_limit_ends_the_run_with_what_was_measured(pbufkit, container, damage):
    name = captures.save(container(captures.evenly([frames.udp(b"x")] * 5)) + damage)
    assert "damaged after frame 5" in pbufkit.refusal("replay", name, "--json=report.json")
    assert read_report("report.json")["frames"]["handled"] == 5
