"""The HTML report, as Chromium shows it to a mouse, a touch screen and a keyboard."""
import pathlib
import re
import shutil
import time

import pytest

from support import captures, frames
from support.browser import Browser
from support.programs import SAMPLES, read_report, tshark

pytestmark = [pytest.mark.release_only, pytest.mark.slow]

BURST = SAMPLES / "burst.pcap"
DEVICE = [SAMPLES / "lwip-device/capture.pcap", "--lwipopts", SAMPLES / "lwip-device/lwipopts.h",
          "--stats", SAMPLES / "lwip-device/stats.txt"]
MIXED = ["replay", "--scenario=mixed", "--policy=greedy", "--seed=7", "--heap-size=8000", "--loss=2%"]
GRID = ["exhaust", BURST, "--sweep=pool-size=10..100:10", "--sweep=pool-bufsize=128,512,1536"]
SCRIPT = ["heap", SAMPLES / "fragmentation.txt", "--heap-size=1600"]
LEFT, RIGHT, TAB, ENTER, ESCAPE = "\ue012", "\ue014", "\ue004", "\ue007", "\ue00c"
PHONE = {"width": 360, "height": 640}
CHART = ".occupancy canvas"


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.errors() == []


@pytest.fixture
def show(pbufkit, page):
    """Runs a command, opens its page, and gives its JSON."""
    def run_and_open(*arguments, **screen):
        pbufkit(*arguments, "--html=report.html", "--json=report.json")
        page.open("report.html", **screen)
        return read_report("report.json")

    return run_and_open


def frame_in(text):
    return int(re.match(r"Frame (\d+)", text)[1])


def pinned_frame(page):
    return frame_in(page.text(".moment h3"))


def pinned_holders(page, resource):
    rows = [text.split("\t") for text in page.texts(f".moment [data-resource={resource}] .holder")]
    return {row[0].strip(): int(row[1]) for row in rows}


def time_shown(page):
    """Its start and its length, in seconds."""
    units = {"": 1, "s": 1, "ms": 1e-3, "µs": 1e-6}
    begin, end = (
        float(number) * units[unit]
        for number, _, unit in (each.partition(" ") for each in page.text(".range").split(" to "))
    )
    return begin, end - begin


def annotations():
    return [None, *tshark("notes.pcapng", "-Tfields", "-eframe.comment")]


def colours_in(page, selector):
    return set(page.evaluate("""[...new Set(new Uint32Array(arguments[0].getContext("2d")
        .getImageData(0, 0, arguments[0].width, arguments[0].height).data.buffer))]""", page.find(selector)))


@pytest.mark.parametrize("is_zoomed", [False, True])
def test_frames_under_the_mouse_rise_and_agree_with_the_annotations(page, show, is_zoomed):
    show("replay", BURST, "--annotate=notes.pcapng")
    if is_zoomed:
        page.press_button("First failure")
    box, comments = page.box(CHART), annotations()
    tips = [page.hover(x, box["y"] + 100) for x in range(int(box["x"]) + 52, int(box["right"]) - 10, 6)]
    numbers = [frame_in(tip) for tip in tips]
    assert numbers == sorted(numbers) and len(set(numbers)) > 15 and any("failure" in tip for tip in tips)
    assert all(f"On arrival: {comments[number]}\n" in tip for number, tip in zip(numbers, tips))
    assert (
        len(set(page.evaluate("[...document.querySelectorAll('[open] .cursor')].map((each) => each.style.left)"))) == 1
    )


def test_the_keys_reach_every_frame_and_every_failure(page, show):
    show("replay", BURST, "--annotate=notes.pcapng")
    comments = annotations()
    page.type(TAB + ENTER)
    dropped = [
        number for number, comment in enumerate(comments) if comment and comment.startswith("dropped: no_buffer")
    ]
    for number in dropped:
        assert pinned_frame(page) == number and f"for frame {number}" in page.text(".moment .failure")
        page.type("n")
    page.type(LEFT * len(comments))
    for number in range(1, len(comments)):
        assert (pinned_frame(page), page.text(".comment")) == (number, "On arrival: " + comments[number])
        assert f"pool {sum(pinned_holders(page, 'pbuf_pool').values())}/" in comments[number]
        page.type(RIGHT)


@pytest.mark.parametrize("heap", ["first-fit", "libc", "tlsf", "size-class"])
def test_each_landmark_shows_the_holders_of_the_json(page, show, heap):
    report = show(*MIXED, "--heap", heap)
    page.evaluate("document.querySelectorAll('.resource').forEach((each) => { each.open = true; })")
    failure = report["first_failure"]
    assert pinned_holders(page, failure["resource"]) == failure["holders"], "the page opens at the first failure"
    for name, usage in [("heap", report["heap"]), *report["pools"].items()]:
        if peak := usage["at_peak"]:
            page.press_button(f"Peak of {name}, frame {peak['frame']}")
            assert pinned_holders(page, name) == peak["holders"]
            assert all(flow["flow"] in page.text(f".moment [data-resource={name}]") for flow in peak["flows"])
        if name == "heap" and heap != "libc":
            assert f"The largest hole takes {peak['largest_hole']}." in page.text(".holes")
    for jam in report["jams"]:
        page.press_button(f"Jam, frame {jam['frame']}")
        assert pinned_frame(page) == jam["frame"] and sum(pinned_holders(page, "pbuf_pool").values()) == jam["used"]


def test_the_mouse_zooms_pans_and_pins(page, show):
    show("replay", BURST)
    box = page.box(CHART)
    x, y, (_, whole) = box["x"] + box["width"] / 2, box["y"] + 100, time_shown(page)
    page.wheel(x, y, -300)
    begin, span = time_shown(page)
    assert span == pytest.approx(whole / 4, rel=0.05)
    page.drag(x, y, 200)
    assert time_shown(page)[0] == pytest.approx(begin - span * 200 / (box["width"] - 58), rel=0.05)
    hovered = frame_in(page.hover(x - 90, y))
    page.click(x - 90, y)
    assert pinned_frame(page) == hovered != 69
    page.type("0")
    assert time_shown(page) == (0, whole)


def test_fingers_zoom_pan_and_pin(page, show):
    show("replay", BURST, **PHONE)
    y, (_, whole) = page.box(CHART)["y"] + 100, time_shown(page)
    page.touch([(200, y), (240, y)], [(180, y), (260, y)], [(140, y), (300, y)])
    begin, span = time_shown(page)
    assert span == pytest.approx(whole / 4, rel=0.1)
    page.touch([(150, y)], [(200, y)], [(250, y)])
    assert time_shown(page)[0] < begin and pinned_frame(page) == 69
    page.touch([(100, y)])
    assert pinned_frame(page) < 69


def test_a_tap_moves_and_folds_nothing(page, show):
    show(*MIXED, **PHONE)
    page.press_button("+")
    layout = "[scrollY, ...[...document.querySelectorAll('.resource')].map((each) => [each.open, each.offsetTop])]"
    pinned, shown = set(), time_shown(page)
    for resource in ("heap", "pbuf_pool"):
        y = page.box(f".resource[data-resource={resource}] {CHART}")["y"] + 100
        before = page.evaluate(layout)
        for x in range(70, 340, 45):
            page.touch([(x, y)], [(x + 8, y)])  # No finger is quite still.
            page.touch([(x, y)])
            assert page.evaluate(layout) == before and time_shown(page) == shown and page.tip()
            pinned.add(page.text(".moment h3"))
    assert len(pinned) > 5


@pytest.mark.parametrize("by", ["touch", "keys"])
def test_the_button_of_a_jam_brings_the_pools_chart_into_view(page, show, by):
    report = show(*MIXED, **PHONE)
    assert report["first_failure"]["resource"] != "pbuf_pool", "or else that chart would be the first"
    page.evaluate("document.querySelector('.resource[data-resource=pbuf_pool]').open = false")
    jam = page.texts(".landmarks button").index(f"Jam, frame {report['jams'][0]['frame']}") + 1
    if by == "keys":
        page.type(TAB * jam + ENTER)
    else:
        box = page.box(f".landmarks button:nth-child({jam})")
        page.touch([(box["x"] + 20, box["y"] + 10)])
    chart = page.find(f".resource[data-resource=pbuf_pool] {CHART}")
    page.wait_for(lambda: page.is_uncovered(chart))
    assert pinned_frame(page) == report["jams"][0]["frame"]


def test_a_button_and_the_panel_name_the_same_frame(page, show):
    show("replay", BURST, "--heap-size=1600", "--pool-size=64", "--link-rate=10M")
    page.evaluate("document.querySelectorAll('.resource').forEach((each) => { each.open = true; })")
    backlogs = []
    for label in page.texts("button"):
        if match := re.search(r", frame ([1-9]\d*)$", label):
            page.press_button(label)
            assert pinned_frame(page) == int(match[1])
            backlogs += page.texts(".backlog")
    assert backlogs, "some frame had waited while others arrived"


@pytest.mark.parametrize("command", ["size", "size-class", "tlsf"])
def test_the_panel_and_the_tables_have_one_largest_hole(page, show, command):
    if command == "size":
        options = re.sub(r"(define MEM_SIZE\s+).*", r"\g<1>2000", DEVICE[2].read_text())
        show("size", DEVICE[0], "--lwipopts", captures.save(options.encode(), "lwipopts.h"))
    else:
        show(*MIXED, "--heap", command)
    page.evaluate("document.querySelectorAll('.resource').forEach((each) => { each.open = true; })")
    tables = [re.match(r"([\w ]+): heap, (frame \d+).*takes a request of (\d+)", text, re.S)
              for text in page.texts("section")]
    assert any(tables)
    for moment, frame, hole in (table.groups() for table in tables if table):
        page.press_button(f"{'Peak' if moment == 'Peak' else 'First failure'} of heap, {frame}")
        assert page.text(".holes").endswith(f"The largest hole takes {hole}.")


@pytest.mark.parametrize("clients", [1, 4])
def test_a_jam_is_blamed_on_all_that_caused_it(page, show, clients):
    report = show("replay", "--scenario=slow-reader", "--policy=greedy", "--clients", clients)
    assert report["jam"]
    if clients == 1:
        assert f"{report['jam']['flows'][0]['flow']} jammed the device" in page.text("h1")
    else:
        assert "4 connections together jammed the device" in page.text("h1")
        (listed,) = [text for text in page.texts("section") if text.startswith("Who held")]
        assert listed.count("TCP ") == 4


def test_a_holder_or_a_flow_is_picked_out_across_the_charts(page, show):
    show(*MIXED)
    orange, green = 0xFF358AEE, 0xFF509A3D  # tcp_unread and tcp_unacked, as a canvas keeps them
    pool, heap = (f".resource[data-resource={name}] canvas" for name in ("pbuf_pool", "heap"))
    assert orange in colours_in(page, pool) and green in colours_in(page, heap)
    page.press_button("tcp_unread")
    assert orange in colours_in(page, pool) and green not in colours_in(page, heap)
    page.type(ESCAPE)
    page.press_button("Jam")
    page.press_button("UDP")
    assert orange not in colours_in(page, pool) and green not in colours_in(page, heap)


def test_the_buffer_that_stayed_too_long_stands_out_even_in_a_long_run(page, show):
    sequence = [frames.udp(b"x")] * 200_000
    sequence[0:0] = [frames.udp(b"x")] * 3
    sequence[90_000] = frames.ping(bytes(3000))[0]
    records = captures.evenly(sequence, gap=200)
    records[:3] = [(0, frame) for _, frame in records[:3]]  # So the peak is elsewhere.
    show("replay", captures.save(captures.pcap(records)))
    page.press_button("Longest held, 15.0 s")
    box = page.box(".lives canvas")
    tips = [page.hover(box["x"] + box["width"] / 2, y) or "" for y in range(int(box["y"]), int(box["bottom"]), 3)]
    assert any("allocated for frame 90001\nHeld for 15.0 s\n" in tip and "reassembly\nICMP" in tip for tip in tips)


def test_what_ran_out_comes_first_and_idle_resources_fold_away(page, show):
    report = show("replay", "--scenario=short-connections", "--tcp-connections=2", "--policy=greedy")
    assert (
        page.evaluate("[...document.querySelectorAll('.resource[open]')].map((each) => each.dataset.resource)")[0]
        == "tcp_pcb"
    )
    first, *others = page.texts(".resource > summary")
    assert f"{report['pools']['tcp_pcb']['failures']} failures" in first and "failure" not in str(others)
    assert not page.evaluate("document.querySelector('.resource[data-resource=tcp_seg]').open")
    assert page.text(".marked").startswith("tcp_pcb")


def test_millions_of_frames_give_a_small_page_with_full_detail_at_the_failure(pbufkit, page):
    """Each frame is a flow of its own, which is the worst case for the page's size."""
    datagram = frames.udp(b"x")
    flows = [frames.replaced(datagram, 34, port.to_bytes(2, "big") + b"\0\7\0\x09\0\0") for port in range(65536)]
    sequence = (flows[number % 65536] for number in range(2_000_000))
    burst = range(1_234_000, 1_234_040)
    name = captures.save(
        captures.pcap((100 * (burst[0] if number in burst else number), frame) for number, frame in enumerate(sequence))
    )
    failure = pbufkit.report("replay", name, "--html=report.html")["first_failure"]
    pathlib.Path(name).unlink()
    start = time.monotonic()
    page.open("report.html")
    print(f"{pathlib.Path('report.html').stat().st_size} bytes open in {time.monotonic() - start:.2f} s")
    assert pathlib.Path("report.html").stat().st_size < 5_000_000 and pinned_frame(page) == failure["frame"] > burst[0]
    box = page.box(CHART)
    assert "fullest moment" in page.hover(box["x"] + 200, box["y"] + 100)
    page.press_button("First failure")
    page.type(LEFT * 100)
    assert pinned_frame(page) == failure["frame"] - 100


def test_a_sweep_shows_its_curve_to_mouse_and_keys(page, show):
    show("exhaust", BURST)
    box = page.box("svg rect[data-tip^='pool-size 29']")
    assert page.hover(box["x"] + box["width"] / 2, box["y"] + 9).startswith("pool-size 29\n1 frame lost")
    page.type(TAB + RIGHT * 2)
    assert page.tip().startswith("pool-size 2\n") and page.text(".marked").startswith("30\tenough")


def test_each_cell_of_a_grid_has_its_number(page, show):
    report = show(*GRID, scheme="dark")
    cells = page.texts(".grid td[data-tip]")
    assert [cell[0] if "✓" in cell else int(cell) for cell in cells] == [
        point["lost"] or "✓" for point in report["points"]
    ]
    assert cells[report["points"].index(report["cheapest_lossless"])] == "✓ least RAM" and "dark" not in page.text(
        ".legend"
    )


def test_a_cell_is_red_only_if_something_was_lost(page, show):
    report = show("exhaust", "--scenario=tcp-bulk", "--sweep=pool-size=4,8,32", "--sweep=tcp-segments=2,4,64", **PHONE)
    harmless = [point for point in report["points"] if point["failures"] and not point["lost"] + point["unsent"]]
    assert harmless and page.texts(".grid .is-pressed") == ["!"] * len(harmless)
    assert all(int(cell) > 0 for cell in page.texts(".grid .is-short")) and "nothing is lost" in page.text(".legend")


def test_a_heap_script_shows_the_layout_at_its_failure(page, show):
    pathlib.Path("script.txt").write_text(
        "malloc a 500\nmalloc b 500\nmalloc c 500\nfree b\nmalloc d 550\nfree a\nfree c\n"
    )
    show("heap", "script.txt", "--heap-size=1600")
    assert page.texts("figure:has(.request) .strip span") == ["500 free", "", "a", "c"]
    assert page.texts(".request") == ["The request was for 550 bytes", "The largest hole took 500 bytes"]
    assert "568 were free, and the largest hole took 500" in page.text("header")
    assert [row.split("\t")[1] for row in page.texts("section:has(.request) tbody tr")] == ["500", "500", "500", "68"]


def test_the_lines_to_paste_can_be_copied(page, show):
    report = show("size", *DEVICE)
    page.command("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    page.press_button("Copy")
    copied = dict(re.findall(r"#define (\w+) +(\d+)", page.evaluate("navigator.clipboard.readText()")))
    assert copied and all(int(value) == report["options"][name]["recommended"] for name, value in copied.items())
    assert page.text(".pasteable button") == "Copied"
    page.wait_for(lambda: page.text(".pasteable button") == "Copy")


@pytest.mark.parametrize(
    "arguments",
    [MIXED, ["size", *DEVICE], ["exhaust", BURST], GRID, SCRIPT, ["options", DEVICE[2]],
     ["options", SAMPLES / "stm32-freertos/lwipopts.h"], ["inspect", SAMPLES / "console.txt"]],
    ids=["replay", "size", "curve", "grid", "heap", "options", "stm32_options", "inspect"],
)
def test_nothing_is_cut_off_on_a_phone(page, show, arguments):
    show(*arguments, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("""[...document.querySelectorAll('header, section, pre')]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.innerText)""") == []
    assert page.evaluate("""[...document.querySelectorAll('.pasteable button')].every((each) => {
        const label = new Range();
        label.selectNodeContents(each);
        return label.getClientRects().length === 1;
    })"""), "no Copy button breaks its word"
    assert page.evaluate("document.querySelectorAll('[src], [href]').length") == 0, "there is nothing to fetch"


def test_a_tooltip_goes_when_the_page_scrolls(page, show):
    show(*MIXED)
    box = page.box(CHART)
    assert page.hover(box["x"] + 300, box["y"] + 100)
    page.evaluate("scrollBy(0, 2000)")
    page.settle()
    assert page.tip() is None


def test_names_from_the_users_files_stay_text(page, show):
    hostile = "<img\vsrc=x><script>alert(1)</script><!--"
    shutil.copy(BURST, "<script>.pcap")
    show("replay", "<script>.pcap")
    assert page.evaluate("document.title") == "pbufkit: <script>.pcap" and "'<script>.pcap'" in page.text(".paste")
    pathlib.Path("script.txt").write_text(f"malloc =1+1 8\nmalloc {hostile} 9000\n")
    show("heap", "script.txt")
    assert page.texts(".strip .block")[1] == hostile.replace("\v", "?") and "=1+1" in page.text("table")
    assert page.evaluate("document.querySelectorAll('script, img').length") == 1
