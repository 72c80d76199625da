"""The HTML report, as headless Chromium shows it."""
import html
import json
import pathlib
import re
import shutil

import pytest

from support.programs import IS_ROOT, SAMPLES, run, tool

pytestmark = [pytest.mark.release_only, pytest.mark.slow]

# Added to the page: it moves the pointer across the first chart, and writes down what a reader would see.
PROBE = """<script>
const tips = [], chart = document.querySelector("svg"), box = chart?.getBoundingClientRect();
for (let x = box?.left; x < box?.right; ++x) {
  const at = {clientX: x, clientY: box.top + box.height / 3, bubbles: true};
  document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(new MouseEvent("mousemove", at));
  const shown = document.getElementById("tip");
  if (!shown.hidden) tips.push(shown.textContent);
}
const all = (selector) => [...document.querySelectorAll(selector)];
document.body.dataset.seen = JSON.stringify({
  tips, title: document.title, verdict: all("h1")[0].innerText, text: document.body.innerText,
  charts: all("svg").map((svg) => svg.ariaLabel), scripts: all("script").length,
  marks: all("svg .loss").length, limits: all("svg .limit").length, links: all("[src], [href]").length});
</script>"""


def look_at(path):
    page = pathlib.Path(path).resolve()
    page.write_text(page.read_text().replace("</body>", PROBE + "</body>"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={page.parent / 'profile'}",
             "--window-size=1100,1400", "--dump-dom"] + (["--no-sandbox"] if IS_ROOT else [])
    dom = run(tool("chromium", "google-chrome"), *flags, page.as_uri()).stdout
    seen = json.loads(html.unescape(re.search(r'data-seen="([^"]*)"', dom)[1]))
    assert (seen["scripts"], seen["links"]) == (2, 0), "only its own script and the probe, and nothing to fetch"
    return seen


def test_a_replay_shows_verdict_charts_and_figures_on_hover(pbufkit):
    shutil.copy(SAMPLES / "burst.pcap", "<script>.pcap")
    assert "'<script>.pcap'" in pbufkit("replay", "<script>.pcap", "--html=report.html").stdout
    seen = look_at("report.html")
    assert seen["title"] == "pbufkit: <script>.pcap" and seen["verdict"].startswith("Memory ran out at frame 69")
    assert seen["charts"] == ["Pool buffers in use", "Heap bytes in use", "Heap addresses in use"]
    assert seen["marks"] > 1 and seen["limits"] >= 1 and "First failure: pbuf_pool" in seen["text"]
    assert any("rx_queue: 16" in tip and "failure" in tip for tip in seen["tips"])


def test_a_sweep_shows_its_curve(pbufkit):
    pbufkit("exhaust", SAMPLES / "burst.pcap", "--html=report.html")
    seen = look_at("report.html")
    assert seen["charts"] == ["Frames lost, by pool-size"] and "--pool-size 30" in seen["verdict"]
    assert any(tip.startswith("pool-size 29\n1 frame lost") for tip in seen["tips"])


def test_sizing_shows_the_lines_to_paste(pbufkit):
    device = SAMPLES / "lwip-device"
    pbufkit("size", device / "capture.pcap", "--lwipopts", device / "lwipopts.h", "--html=report.html")
    seen = look_at("report.html")
    assert "#define MEM_SIZE" in seen["text"] and len(seen["charts"]) == 3


def test_block_ids_stay_text(pbufkit):
    pbufkit("heap", "-", "--html=report.html", input=b"malloc =1+1 8\nmalloc <script>alert(1)</script> 8\n")
    text = look_at("report.html")["text"]
    assert "=1+1" in text and "<script>alert(1)</script>" in text
