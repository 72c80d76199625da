"""Each libFuzzer target, from seeds that are made here."""
import struct

import pytest

from support import captures, frames
from support.programs import ROOT, run, variant

pytestmark = [pytest.mark.release_only, pytest.mark.slow]


def stack_seeds():
    pieces = [struct.pack("!BH", 3, len(frame)) + frame for frame in frames.dialogue(device_initial=0, size=60)]
    return [bytes([settings]) + b"".join(pieces) for settings in (0, 4, 8, 49, 130, 255)]


def link_seeds():
    return [bytes([index, 0, 0]) + captures.as_link_type(frame, link_type)
            for index, link_type in enumerate([1, 0, 101, 108, 113, 228, 229, 276])
            for frame in (frames.udp(bytes(100)), frames.tcp(1, 1, data=bytes(100)))]


def pcapng_seeds():
    records = captures.evenly([frames.udp(b"seed")] * 2)
    return [captures.pcapng(records, order=order) for order in "<>"] + [captures.untidy_pcapng(records)]


def script_seeds():
    script = (ROOT / "apps/samples/fragmentation.txt").read_bytes() + b"calloc f 1KiB\r\ntrim f 10\n"
    return [bytes([heap]) + script for heap in range(4)]


SEEDS = {"stack_input": stack_seeds, "link_conversion": link_seeds, "pcapng_reader": pcapng_seeds,
         "heap_script": script_seeds}


@pytest.mark.parametrize("target", SEEDS)
def test_finds_nothing(target, tmp_path, request):
    for number, seed in enumerate(SEEDS[target]()):
        (tmp_path / str(number)).write_bytes(seed)
    seconds = request.config.getoption("fuzz_seconds")
    result = run(variant("fuzz") / "tests/fuzz" / target, tmp_path, f"-max_total_time={seconds}", "-max_len=4096",
                 "-timeout=20", f"-artifact_prefix={request.config.invocation_params.dir}/", timeout=seconds + 120)
    summary = result.stderr.splitlines()[-2:]
    assert summary[-1].startswith("Done")
    print(*summary, sep="\n")
