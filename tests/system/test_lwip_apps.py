"""An application on real lwIP as the board."""
import json

import pytest

from support import captures, frames
from support.programs import CLIENT, SAMPLES, read_report

SCENARIOS = ["udp-burst", "fragments", "tcp-bulk", "tcp-chatty", "slow-reader", "short-connections", "mixed"]
BURST = SAMPLES / "burst.pcap"


@pytest.fixture
def app(examples):
    return ["--app", examples / "lwip_app"]


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("family", ["4", "6"])
def test_it_completes_the_scenarios(pbufkit, app, scenario, family):
    report = pbufkit.report("replay", "--scenario", scenario, "--family", family, *app)
    clients = report["clients"]
    assert report["verdict"] == "enough" and clients["echoed_bytes"] == clients["offered_bytes"] > 0


@pytest.mark.parametrize("scenario", ["fragments", "mixed"])
def test_fragments_are_reassembled_in_lwips_pool(pbufkit, app, scenario):
    report = pbufkit.report("replay", "--scenario", scenario, *app)
    assert report["verdict"] == "enough" and report["pools"]["REASSDATA"]["peak"] > 0


def test_runs_repeat_exactly(pbufkit, app):
    first, second = (pbufkit("replay", "--scenario=mixed", "--loss=2%", *app, "--json=-").stdout for _ in range(2))
    assert first == second and json.loads(first)["clients"]["lost_on_wire"] > 0


def test_a_small_heap_is_short_and_its_holders_are_named(pbufkit, app):
    report = pbufkit.report("replay", "--scenario=tcp-bulk", *app, "--set", "mem_size=2000", "--duration=2s",
                            "--html=report.html")
    assert report["verdict"] == "short" and report["heap"]["capacity"] == 2000
    assert report["first_failure"]["resource"] == "heap"
    assert {"tcp_unsent", "tcp_unacked"} & set(report["heap"]["at_peak"]["holders"])


def test_a_pbufs_header_counts_as_on_a_board(pbufkit, app):
    """The reply's block has 16 bytes for the pbuf, 80 for the headers, and the heap's own 8."""
    capture = captures.save(captures.pcap(captures.evenly([frames.arp_request(), frames.udp(bytes(800))])))
    assert pbufkit.report("replay", capture, *app, "--set=MEM_SIZE=9000")["heap"]["peak"] == 16 + 80 + 800 + 8


@pytest.mark.parametrize(("flags", "pool"), [([], "PBUF_POOL"), (["--rx-buffers=64"], "RX_POOL")])
def test_a_sweep_finds_the_peak(pbufkit, app, flags, pool):
    peak = pbufkit.report("replay", BURST, *app, *flags)["pools"][pool]["peak"]
    option = "PBUF_POOL_SIZE" if pool == "PBUF_POOL" else pool
    sweep = pbufkit.report("exhaust", BURST, *app, *flags, f"--sweep={option}={peak - 2}..{peak + 1}")
    assert sweep["smallest_lossless"] == peak > 20


def test_the_drivers_rings_hold_buffers(pbufkit, app):
    report = pbufkit.report("replay", BURST, *app, "--rx-ring=4", "--tx-ring=6")
    assert report["pools"]["PBUF_POOL"]["at_peak"]["holders"]["rx_ring"] == 4
    assert report["heap"]["at_peak"]["holders"]["tx_queue"] > 0


def test_a_full_mailbox_is_a_shortage(pbufkit, app):
    report = pbufkit.report("replay", BURST, *app, "--set=TCPIP_MBOX_SIZE=4")
    assert report["first_failure"]["resource"] == "TCPIP_MBOX" and report["lost"] > 0


def test_the_advice_holds_and_one_less_does_not(pbufkit, app):
    traffic = ["--scenario=short-connections", "--clients=2", *app]
    options = pbufkit.report("size", *traffic)["options"]

    def verdict_with(key, *flags):
        sizes = [f"--set={name}={each[key]}" for name, each in options.items() if each[key] is not None]
        return pbufkit.report("replay", *traffic, *sizes, *flags)["verdict"]

    assert verdict_with("recommended") == "enough"
    assert verdict_with("recommended", f"--set=MEM_SIZE={options['MEM_SIZE']['measured'] // 2}") == "short"
    assert verdict_with("recommended", "--clients=4") == "short"
    assert verdict_with("worse_day", "--clients=4", "--loss=1%") == "enough"
    assert options["MEMP_NUM_TCPIP_MSG_INPKT"]["worse_day"] >= 4 * 65535 // 1460  # Four clients' windows.
    text = pbufkit("size", *traffic).stdout
    assert text.count("#define MEM_SIZE") == 2 and "TCP_SND_QUEUELEN" in text


def test_it_survives_every_failure(pbufkit, app):
    report = pbufkit.report("exhaust", "--fail-each", "--scenario=short-connections", "--clients=1", *app)
    assert report["injections"]["tried"] > 50 and report["injections"]["findings"] == []


@pytest.mark.parametrize(("flag", "words"), [
    ("--set=TCP_WND=5840", "compiled into lwIP"), ("--set=MEMP_NUM_NOTHING=1", "has nothing that"),
    ("--set=MEM_SIZE", "not understood"), ("--policy=greedy", "has its own lwIP")])
def test_what_cannot_be_changed_is_refused(pbufkit, app, flag, words):
    assert words in pbufkit.refusal("replay", BURST, *app, flag)


def test_another_board_has_no_options_of_lwip(pbufkit, examples):
    assert "does not run lwIP" in pbufkit.refusal("replay", BURST, "--app", examples / "echo_app", "--set=MEM_SIZE=99")
    assert "does not run lwIP" in pbufkit.refusal("size", BURST, "--app", examples / "echo_app")
    assert "application on lwIP" in pbufkit.refusal("exhaust", BURST, "--sweep=MEM_SIZE=99..100")


def test_it_serves_linux(pbufkit, app, network):
    lines = ("import socket; peer = socket.create_connection(('192.0.2.2', 2323), 10); peer.sendall(b'hello\\n');"
             "print(peer.recv(9))")
    server = network.start(pbufkit.path, "serve", *app, "--json=report.json", "--duration=120s")
    network.try_every_echo()
    assert network(CLIENT[0], "-c", lines).stdout == "b'5\\n'\n"
    server.terminate()
    server.wait(30)
    assert read_report("report.json")["pools"]["NETCONN"]["peak"] == 2


def test_tasks_queues_and_mutexes_run_on_the_virtual_clock(pbufkit):
    capture = captures.save(captures.pcap(captures.evenly([frames.udp(b"hello")])))
    printed = pbufkit("replay", capture, "--app", pbufkit.path.parents[1] / "tests/rtos_app").stderr
    assert printed.splitlines() == [
        "0 has its handle 1", "1 timed out 1", "10 received 1", "10 sent 1", "20 received 2", "20 sent 2",
        "45 notified 2", "50 mutex -2", "70 mutex 0", "70 message 42"]
