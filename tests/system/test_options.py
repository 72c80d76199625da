"""`options`, and `--lwipopts`."""
import pathlib
import shlex

import pytest

from support.programs import SAMPLES

TYPICAL = """#ifndef LWIPOPTS_H
#define LWIPOPTS_H
#include <stdint.h>
#define TCP_MSS (1500 - 40) /* COMMENT */
#define BIG 1
#if BIG && TCP_MSS > 536
#define MEM_SIZE (10 * 1024U) // COMMENT
#else
#define MEM_SIZE 1
#endif
#define PBUF_POOL_BUFSIZE \\
    LWIP_MEM_ALIGN_SIZE(TCP_MSS + 40 + PBUF_LINK_HLEN)
#define MEM_ALIGNMENT 4
#define TCP_WND LWIP_MAX(2 * TCP_MSS, 0x800)
#endif
""".encode()


def write(content, name="lwipopts.h"):
    pathlib.Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def defining(**values):
    return write("".join(f"#define {name} {value}\n" for name, value in values.items()))


@pytest.mark.parametrize("content", [
    TYPICAL, TYPICAL.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + TYPICAL, TYPICAL.strip(),
    TYPICAL.replace(b"COMMENT", "内存堆的大小".encode("gbk"))], ids=["plain", "crlf", "bom", "no_last_newline", "gbk"])
def test_values_and_origins_however_the_file_was_saved(pbufkit, content):
    options = pbufkit.report("options", write(content))["options"]
    assert options["MEM_SIZE"] == {"value": 10240, "origin": "lwipopts.h:7", "certain": True}
    assert (options["PBUF_POOL_BUFSIZE"]["value"], options["TCP_WND"]["value"]) == (1516, 2920)
    assert options["TCP_SND_BUF"] == {"value": 2920, "origin": "default", "certain": True}


def test_what_a_missing_header_could_change_is_uncertain_until_it_is_given(pbufkit):
    name = write('#include "board/config.h"\n#define TCP_MSS 1460\n#define MEM_SIZE (HEAP_KB * 1024)\n')
    report = pbufkit.report("options", name)
    options = report["options"]
    assert options["TCP_MSS"]["certain"] and not options["PBUF_POOL_SIZE"]["certain"]
    assert options["MEM_SIZE"]["value"] is None and "-D HEAP_KB=" in str(report["problems"])
    assert "-D HEAP_KB=" in pbufkit.refusal("replay", SAMPLES / "burst.pcap", "--lwipopts", name)
    assert pbufkit.report("options", name, "-DHEAP_KB=8")["options"]["MEM_SIZE"]["value"] == 8192

    pathlib.Path("headers/board").mkdir(parents=True)
    write("#define HEAP_KB 4\n#define PBUF_POOL_SIZE 9\n", "headers/board/config.h")
    options = pbufkit.report("options", name, "-I", "headers")["options"]
    assert options["PBUF_POOL_SIZE"] == {"value": 9, "origin": "config.h:2", "certain": True}


@pytest.mark.parametrize("values, severity, words", [
    ({"TCP_SND_BUF": 600}, "error", "at least twice TCP_MSS"),
    ({"MEMP_NUM_TCP_SEG": 4}, "error", "at least TCP_SND_QUEUELEN"),
    ({"TCP_MSS": "((u16_t)1460)"}, "error", "must have no cast"),
    ({"PBUF_POOL_SIZE": 2}, "error", "TCP_WND must fit"),
    ({"TCP_MSS": 1460, "MEM_SIZE": 1600}, "warning", "cannot hold one full TCP_SND_BUF"),
    ({"PBUF_POOL_SIZE": 5}, "warning", "sized for a single connection"),
    ({"IP_REASS_MAX_PBUFS": 16}, "warning", "can take the whole pool"),
    ({"MEM_LIBC_MALLOC": 1}, "note", "MEM_SIZE limits nothing"),
    ({"MEMP_MEM_MALLOC": 1}, "note", "pool counts limit nothing")], ids=lambda value: value if " " in value else "")
def test_each_rule_is_reported_only_when_broken(pbufkit, values, severity, words):
    def found(report):
        return [problem["severity"] for problem in report["problems"] if words in problem["message"]]

    assert found(pbufkit.report("options", defining(MEM_ALIGNMENT=4))) == []
    assert found(pbufkit.report("options", defining(**values), "--fail-on-drop", status=int(severity == "error"))) == [
        severity]


def test_static_ram_follows_the_sizes(pbufkit):
    def ram(**values):
        return pbufkit.report("options", defining(MEM_ALIGNMENT=4, **values))["static_ram"]

    assert ram(PBUF_POOL_SIZE=17, MEM_SIZE=2000, MEMP_NUM_TCP_PCB=6) - ram() == (16 + 592) + 400 + 156


def test_it_sets_up_a_run_and_flags_override_it(pbufkit):
    report = pbufkit.report("replay", SAMPLES / "burst.pcap", "--lwipopts", write(TYPICAL), "--pool-size=40")
    settings = report["settings"]
    assert (settings["policy"], settings["heap-size"], settings["pool-size"]) == ("greedy", 10240, 40)


def test_names_and_definitions_never_reach_a_shell(pbufkit):
    name = write(TYPICAL, "$(touch made); -o x.h")
    assert pbufkit.report("options", name, "-DX=`touch made`")["options"]["MEM_SIZE"]["value"] == 10240
    assert [path.name for path in pathlib.Path().iterdir()] == [name]


def test_a_macro_that_explodes_meets_the_limits(pbufkit):
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    assert "passed its limit" in pbufkit.refusal("options", write(doubling + "M60\n"))


def test_the_next_command_keeps_the_preprocessors_flags(pbufkit):
    pathlib.Path("inc").mkdir()
    pathlib.Path("inc/board.h").write_text("#define MEM_SIZE HEAP\n")
    pathlib.Path("opts.h").write_text('#include "board.h"\n')
    suggestion = shlex.split(pbufkit("options", "opts.h", "-D", "HEAP=7000", "-I", "inc").stdout.split("Next: pbufkit ")[1])
    suggestion[suggestion.index("CAPTURE")] = SAMPLES / "lwip-device/capture.pcap"
    assert pbufkit.report(*suggestion)["options"]["MEM_SIZE"]["configured"] == 7000
