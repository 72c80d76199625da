"""`options`, and `--lwipopts`."""
import json
import os
import pathlib
import re
import shlex

import pytest

from support.programs import DATA, SAMPLES, tool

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


def release(number):
    return [f"-DLWIP_VERSION_{part}={each}" for part, each in zip(("MAJOR", "MINOR", "REVISION"), number.split("."))]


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
    ({"PBUF_POOL_SIZE": 5}, "note", "sized for a single connection"),
    ({"IP_REASS_MAX_PBUFS": 16}, "warning", "can take the whole pool"),
    ({"MEM_LIBC_MALLOC": 1}, "note", "MEM_SIZE limits nothing"),
    ({"MEMP_MEM_MALLOC": 1}, "note", "pool counts limit nothing")], ids=lambda value: value if " " in value else "")
def test_each_rule_is_reported_only_when_broken(pbufkit, values, severity, words):
    def found(report):
        return [problem["severity"] for problem in report["problems"] if words in problem["message"]]

    assert found(pbufkit.report("options", defining(MEM_ALIGNMENT=4))) == []
    flags = [*release("2.2.1"), "--fail-on-drop"]
    assert found(pbufkit.report("options", defining(**values), *flags, status=int(severity == "error"))) == [severity]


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
    suggestion = shlex.split(
        pbufkit("options", "opts.h", "-D", "HEAP=7000", "-I", "inc").stdout.split("Next: pbufkit ")[1]
    )
    suggestion[suggestion.index("CAPTURE")] = SAMPLES / "lwip-device/capture.pcap"
    assert pbufkit.report(*suggestion)["options"]["MEM_SIZE"]["configured"] == 7000


BARE_METAL = {"NO_SYS": 1, "LWIP_SOCKET": 0, "LWIP_NETCONN": 0}


def of_severity(pbufkit, severity, *arguments, **options):
    problems = pbufkit.report("options", *arguments, **options)["problems"]
    return [each["message"] for each in problems if each["severity"] == severity]


# Each was tried on lwIP's init.c.
@pytest.mark.parametrize("values, compiles", [
    ({"NO_SYS": 1}, False), (BARE_METAL, True), (BARE_METAL | {"LWIP_NETIF_API": 1}, False),
    ({"LWIP_DHCP": 1, "LWIP_UDP": 0}, False), ({"TCP_MAXRTX": 15}, False), ({"RAW_STATS": 0}, False),
    ({"PPP_SUPPORT": 1, "MEMP_NUM_SYS_TIMEOUT": 3}, False), ({"PPP_SUPPORT": 1}, True),
    (BARE_METAL | {"NO_SYS_NO_TIMERS": 1, "MEMP_NUM_SYS_TIMEOUT": 0}, True), ({"MEMP_NUM_SYS_TIMEOUT": 0}, False),
    ({"MEM_LIBC_MALLOC": 1, "MEM_SIZE": "((size_t)8000)"}, True), ({"MEM_SIZE": "((size_t)8000)"}, False),
    ({"LWIP_IPV4": 0, "LWIP_IPV6": 1, "IP_REASSEMBLY": 1, "MEMP_NUM_REASSDATA": 20}, True), ({"LWIP_IPV4": 0}, False),
    ({"TCP_SNDLOWAT": "((u16_t)500)"}, False), ({"IP_REASS_MAX_PBUFS": "((u16_t)10)"}, False),
    ({"LWIP_EVENT_API": 1}, True), ({"LWIP_EVENT_API": 0}, False)], ids=str)
def test_it_says_would_not_compile_exactly_when_lwip_does_not(pbufkit, values, compiles):
    assert (of_severity(pbufkit, "error", defining(**values), *release("2.2.1")) == []) == compiles


# Each was tried on the init.c of both releases.
@pytest.mark.parametrize("values, last_to_compile, first_to_refuse", [
    ({"MEMP_NUM_TCP_SEG": 4}, "1.4.0", "1.4.1"), ({"LWIP_COMPAT_MUTEX": 1}, "1.4.1", "2.0.0"),
    ({"LWIP_TCP_SACK_OUT": 1, "TCP_QUEUE_OOSEQ": 0}, "2.0.3", "2.1.0"),
    ({"LWIP_NETCONN_FULLDUPLEX": 1}, "2.1.2", "2.1.3"), ({"LWIP_DHCP": 1, "MEMP_NUM_SYS_TIMEOUT": 5}, "2.1.3", "2.2.0"),
    ({"MEM_CUSTOM_ALLOCATOR": 1}, "2.2.0", "2.2.1")], ids=str)
def test_a_rule_of_some_releases_needs_the_release(pbufkit, values, last_to_compile, first_to_refuse):
    for flags, status in ((release(last_to_compile), 0), (release(first_to_refuse), 1)):
        pbufkit("options", defining(**values), *flags, "--fail-on-drop", status=status)
    text = pbufkit("options", "lwipopts.h", "--fail-on-drop", status=2).stdout
    assert text.startswith("Cannot tell") and f"lwIP {first_to_refuse} and later" in " ".join(text.split())


def test_only_the_oldest_release_checks_the_counts_of_pools_that_use_the_heap(pbufkit):
    name = defining(MEMP_MEM_MALLOC=1, MEMP_NUM_UDP_PCB=0)
    assert [len(of_severity(pbufkit, "error", name, *release(each))) for each in ("1.4.0", "1.4.1")] == [1, 0]


def test_the_release_and_its_defaults_come_from_lwips_own_header(pbufkit):
    pathlib.Path("include/lwip").mkdir(parents=True)
    write("#define LWIP_VERSION_MAJOR 1U\r\n#define LWIP_VERSION_MINOR (4U)\r\n#define LWIP_VERSION_REVISION 1U\r\n"
          "#define LWIP_VERSION (LWIP_VERSION_MAJOR << 24 | LWIP_VERSION_MINOR << 16)\r\n", "include/lwip/init.h")
    name = defining(LWIP_NETCONN=0)
    assert pbufkit.report("options", name, "-Iinclude")["options"]["IP_REASS_MAXAGE"]["value"] == 3
    assert pbufkit("options", name, "-Iinclude").stdout.startswith("lwIP 1.4.1 would not compile")
    assert of_severity(pbufkit, "error", name) == []
    assert of_severity(pbufkit, "error", defining(NO_SYS=1), *release("1.3.2")) == []


@pytest.mark.parametrize("doubt", [
    '#include "port.h"\n', '#ifdef BOARD\n#include "port.h"\n#endif\n', "#ifdef BOARD\n#define LWIP_TCP 0\n#endif\n",
    "#if BOARD\n#define LWIP_DISABLE_TCP_SANITY_CHECKS 1\n#endif\n"])
def test_an_error_needs_certain_values_and_switches(pbufkit, doubt):
    arguments = [write(doubt + "#define TCP_SND_QUEUELEN 24\n#define MEMP_NUM_TCP_SEG 8\n"), *release("2.1.3")]
    assert of_severity(pbufkit, "error", *arguments) == []
    assert "at least TCP_SND_QUEUELEN" in of_severity(pbufkit, "unknown", *arguments)[-1]
    write("", "port.h")
    assert len(of_severity(pbufkit, "error", *arguments, "-UBOARD")) == 1


@pytest.mark.parametrize("content, status", [
    ("", 2), ("#define configTOTAL_HEAP_SIZE 15360\n", 2), ("#define MEM_SIZE CONFIG_HEAP\n", 2),
    ('#include "common.h"\n#define LWIP_DNS 1\n', 2), ("#define MEM_SIZE 16000\n", 0), ("#define MEM_SIZE 16000;\n", 1),
    ("#define MEM_SIZE = 16000\n", 1), ("#define TCP_WND (1.5 * 1024)\n", 1), ("#define NO_SYS 1\n", 1)])
def test_the_status_is_0_only_for_what_was_read_and_compiles(pbufkit, content, status):
    text = pbufkit("options", write(content), "--fail-on-drop", status=status).stdout
    assert text.startswith(("None of", "lwIP would not compile", "Cannot tell")[status])


@pytest.mark.parametrize("name, content, setting", [
    ("lwipopts.h", "", "MEM_SIZE=4000"), ("lwipopts.h", "#define mem_size 16000\n", "MEM_SIZE=4000"),
    ("sdkconfig", 'CONFIG_IDF_TARGET="esp32"\n', "CONFIG_LWIP_MAX_SOCKETS=8"),
    ("sdkconfig", 'CONFIG_LWIP_LOCAL_HOSTNAME="a"\n# CONFIG_LWIP_MAX_SOCKETS=8\n', "CONFIG_LWIP_IPV6=n"),
    ("sdkconfig.defaults", "CONFIG_ESP_WIFI_STATIC_RX_BUFFER_NUM=10\n", "CONFIG_TCP_MSS=1440"),
    ("sdkconfig.h", "#define CONFIG_IDF_TARGET_ESP32 1\n", "CONFIG_LWIP_MAX_SOCKETS=8")])
def test_defaults_alone_give_no_verdict(pbufkit, name, content, setting):
    write(content, name)
    for flags, status in (([], 0), (["--fail-on-drop"], 2)):
        headline = " ".join(pbufkit("options", name, *flags, status=status).stdout.split("\n\n")[0].split())
        assert headline.startswith(
            f"Cannot tell whether lwIP compiles: none of its memory options was found in {name}.")
    (doubt,) = of_severity(pbufkit, "unknown", name)
    assert doubt.startswith(f"{name} sets none of lwIP's memory options")
    assert pbufkit("options", name, "-D", setting, "--fail-on-drop").stdout.startswith("None of")


@pytest.mark.parametrize("name, option", [
    ("mdns-no-timer", "MEMP_NUM_SYS_TIMEOUT"), ("heap-for-one-connection", "MEM_SIZE"), ("tls-window", "TCP_WND"),
    ("inpkt-below-mbox", "MEMP_NUM_TCPIP_MSG_INPKT")])
def test_what_will_fail_is_the_only_warning(pbufkit, name, option):
    (warning,) = of_severity(pbufkit, "warning", DATA / f"field-cases/{name}.h")
    assert warning.startswith(option)


@pytest.mark.parametrize(
    "values, option",
    [
        ({"SNTP_SERVER_DNS": 0}, "MEMP_NUM_SYS_TIMEOUT"),
        ({"MQTT_REQ_MAX_IN_FLIGHT": 4}, "MEMP_NUM_SYS_TIMEOUT"),
        ({"LWIP_DHCP": 1, "LWIP_DNS": 1, "MEMP_NUM_UDP_PCB": 1}, "MEMP_NUM_UDP_PCB"),
        ({"LWIP_DHCP": 1, "LWIP_SNMP": 1}, "MEM_SIZE"),
        ({"DEFAULT_TCP_RECVMBOX_SIZE": 3}, "DEFAULT_TCP_RECVMBOX_SIZE"),
    ],
    ids=str,
)
def test_the_small_pools(pbufkit, values, option):
    assert of_severity(pbufkit, "warning", defining(MQTT_DEBUG=0)) == []
    assert [each.split()[0] for each in of_severity(pbufkit, "warning", defining(**values))] == [option]


def test_a_macro_that_decides_a_size_is_named_until_it_is_settled(pbufkit):
    name = write("#if defined(STM32F429xx)\n#define MEM_SIZE 20000\n#else\n#define MEM_SIZE 4000\n#endif\n")
    assert "STM32F429xx" in of_severity(pbufkit, "unknown", name)[0]
    sizes = [pbufkit.report("options", name, *flags)["options"]["MEM_SIZE"]
             for flags in ([], ["-DSTM32F429xx"], ["-USTM32F429xx"])]
    assert [(each["value"], each["certain"]) for each in sizes] == [(4000, False), (20000, True), (4000, True)]


@pytest.mark.parametrize(
    "name, count", [("compiler-macros", 0), ("doxygen-guard", 0), ("runtime-value", 0), ("call-style-macro", 1)]
)
def test_each_hint_works(pbufkit, name, count):
    path = DATA / f"field-cases/{name}.h"
    hints = re.findall(r"-D '?([^ ']+)=VALUE", " ".join(of_severity(pbufkit, "unknown", path)))
    assert len(hints) == count and pbufkit.report("options", path)["options"]["MEM_SIZE"]["value"] == 8000
    for hint in hints:
        assert of_severity(pbufkit, "unknown", path, f"-D{hint}=1") == []


def test_what_is_no_header_is_refused(pbufkit):
    for other_sdk in ("CONFIG_NET_BUF_RX_COUNT=16\n", "CONFIG_LWIP_TCP_MSS=1460\nCONFIG_LWIP_MEM_SIZE=51200\n"):
        assert "sdkconfig.h" in pbufkit.refusal("options", write(other_sdk, "sdkconfig"))


@pytest.mark.parametrize("name, text", [
    ("sdkconfig", "#\nCONFIG_LWIP_TCP_WND_DEFAULT=11520\n# CONFIG_LWIP_IPV6 is not set\nCONFIG_LWIP_WND_SCALE=y\n"),
    ("sdkconfig.ci", "CONFIG_LWIP_IPV6=n\rCONFIG_LWIP_TCP_WND_DEFAULT=11520\rCONFIG_LWIP_WND_SCALE=y\r"),
    ("sdkconfig.defaults",
     "\ufeff\r\nCONFIG_TCP_WND_DEFAULT = 11520 # old name\r\nCONFIG_LWIP_IPV6=n\r\nCONFIG_LWIP_WND_SCALE=y"),
    ("sdkconfig.h", "#pragma once\n#define CONFIG_LWIP_TCP_WND_DEFAULT 11520\n#define CONFIG_LWIP_WND_SCALE 1\n"
     "#define CONFIG_TCP_WND_DEFAULT CONFIG_LWIP_TCP_WND_DEFAULT\n")])
def test_esp_idfs_settings_are_read_in_each_form(pbufkit, name, text):
    options = pbufkit.report("options", write(text.encode(), name), "--fail-on-drop")["options"]
    assert options["TCP_WND"] == {
        "value": 11520, "origin": f"{name}:2", "certain": True, "sdkconfig": "CONFIG_LWIP_TCP_WND_DEFAULT"}
    assert (options["MEMP_NUM_NETCONN"]["value"], options["MEMP_NUM_NETCONN"]["origin"]) == (10, "ESP-IDF's default")
    assert [options[each]["value"] for each in ("LWIP_IPV6", "LWIP_WND_SCALE", "MEMP_MEM_MALLOC")] == [0, 1, 1]
    page = " ".join(pbufkit("options", name).stdout.split())
    assert "CONFIG_LWIP_TCP_RECVMBOX_SIZE has fewer slots" in page and "MEMP_NUM" not in page
    assert re.search("real limits are .* CONFIG_LWIP_MAX_SOCKETS and CONFIG_LWIP_MAX_ACTIVE_TCP", page)


def test_a_setting_that_is_no_number_is_named(pbufkit):
    assert "(sdkconfig:1) is 'ten'" in pbufkit.refusal("options", write("CONFIG_LWIP_MAX_SOCKETS=ten", "sdkconfig"))


def test_size_answers_in_the_terms_of_sdkconfig(pbufkit):
    settings = (DATA / "field-cases/sdkconfig").read_text().replace("5760", "11680") + "CONFIG_LWIP_MAX_ACTIVE_TCP=2\n"
    page = pbufkit("size", SAMPLES / "lwip-device/capture.pcap", "--lwipopts", write(settings, "sdkconfig")).stdout
    (advised,) = re.findall(r"^  CONFIG_LWIP_MAX_ACTIVE_TCP=(\d+)$", page, re.M)
    assert int(advised) >= 3 and "#define" not in page and "lwipopts.h" not in page


@pytest.mark.parametrize("pointer", ["0x30044000", "((void *)0x30044000UL)", "(0x30040000 + 0x4000)"])
def test_a_heap_at_a_fixed_address_is_mentioned(pbufkit, pointer):
    path = defining(LWIP_RAM_HEAP_POINTER=pointer, MEM_ALIGNMENT=4, **BARE_METAL)
    assert any("LWIP_RAM_HEAP_POINTER" in each and "from 0x30044000 to 0x30044648" in each
               for each in of_severity(pbufkit, "note", path))
    assert of_severity(pbufkit, "warning", path, "-DSTM32H743xx") == []
    assert "no RAM there" in of_severity(pbufkit, "warning", path, "-DSTM32F429xx")[0]


def test_static_ram_is_that_of_a_real_build(pbufkit):
    """As arm-none-eabi-nm gave it for lwIP's mem.c and memp.c."""
    def ram(**values):
        return pbufkit.report("options", defining(MEM_ALIGNMENT=4, **values))["static_ram"]

    assert (ram(), ram(MEMP_OVERFLOW_CHECK=1)) == (14046, 18886)
    assert ram(LWIP_RAM_HEAP_POINTER=0x3000, **BARE_METAL) == 11967
    assert ram(LWIP_IPV6=1, LWIP_IPV4=0, LWIP_RAW=1) == 15527


@pytest.mark.parametrize("form", ["command", "arguments"])
def test_compile_commands_give_the_flags_of_lwips_own_files(pbufkit, form):
    pathlib.Path("my port").mkdir()
    write("#ifdef SMALL\n#define MEM_SIZE 1\n#else\n#define MEM_SIZE HEAP\n#endif\n", "my port/lwipopts.h")
    write("-DHEAP=(7*1000) -USMALL", "flags.rsp")
    words = ["cc", "-I", "my port", "-Igone", "-DSMALL", "@flags.rsp", "-c", "lwip/src/core/memp.c"]
    entries = [{"directory": os.getcwd(), "file": "main.c", "command": "cc -DHEAP=1 -c main.c"},
               {"directory": os.getcwd(), "file": words[-1], form: shlex.join(words) if form == "command" else words}]
    size = pbufkit.report("options", "--compile-commands", write(json.dumps(entries), "c.json"))["options"]["MEM_SIZE"]
    assert (size["value"], size["certain"]) == (7000, True)
    for damaged in ("[{}]", "{", "[]"):
        assert "compile_commands.json" in pbufkit.refusal("options", "--compile-commands", write(damaged, "c.json"))


@pytest.mark.slow
def test_the_preprocessor_may_be_clangs(pbufkit):
    os.symlink(tool("clang"), "cpp")
    name = write(b'#include "board.h"\n' + TYPICAL + b"#define TCP_SND_BUF ((u16_t)4000)\n")
    with_clang = pbufkit.report("options", name, env=os.environ | {"PATH": f"{os.getcwd()}:{os.environ['PATH']}"})
    assert with_clang == pbufkit.report("options", name)


@pytest.mark.parametrize("header", ["my board/pins #2 $.h", "..\\Inc\\main.h", "../../board.h", "/no/such/sdk.h"])
def test_a_missing_header_is_left_out_however_it_is_named(pbufkit, header):
    pathlib.Path("the sdk").mkdir()
    write('#include "chip.h"\n#error Choose a chip\n#define TCP_MSS 1460\n', "the sdk/found.h")
    name = write(f'#include "found.h"\n#include "{header}"\n#include "{header}"\n#define MEM_SIZE 9000\n')
    report = pbufkit.report("options", name, "-Ithe sdk")
    assert [report["options"][each]["value"] for each in ("TCP_MSS", "MEM_SIZE")] == [1460, 9000]
    messages = " ".join(problem["message"] for problem in report["problems"])
    assert header in messages and "chip.h" in messages and "the sdk" not in messages.replace("sdk/found.h:2", "")
