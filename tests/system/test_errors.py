"""Bad usage and bad input give status 2 and one message, and lose nothing."""
import os
import pathlib
import resource
import shutil

import pytest

from support import captures, frames
from support.programs import SAMPLES, read_report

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


@pytest.mark.parametrize("flag", ["--json", "--csv", "--html", "--out", "--annotate"])
def test_a_file_that_cannot_be_written_whole_leaves_the_earlier_one(pbufkit, flag):
    pathlib.Path("kept").write_text("earlier")
    pbufkit.refusal("replay", BURST, flag, "kept",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert os.listdir() == ["kept"] and pathlib.Path("kept").read_text() == "earlier"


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
