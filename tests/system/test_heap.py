"""`heap` scripts."""
import csv
import pathlib
import re
import resource

import pytest

from support.programs import DATA, SAMPLES

SCRIPT = "malloc a 100\ncalloc b 1KiB\ntrim b 20\nfree a\nmalloc c 99999\n"


@pytest.mark.parametrize("path", sorted((DATA / "heap").iterdir()), ids=lambda path: path.stem)
def test_every_step_has_lwips_offset_and_used(pbufkit, path):
    size, alignment = re.findall(r"\d+", path.stem)
    rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    steps = pbufkit.report("heap", path, "--heap-size", size, "--align", alignment)["steps"]
    assert steps == [{"offset": None if row[3] == "-" else int(row[3]), "used": int(row[4])} for row in rows]


@pytest.mark.parametrize("text", [
    SCRIPT, SCRIPT.replace("\n", "\r\n"), SCRIPT.replace("\n", "\r"), "\ufeff" + SCRIPT, SCRIPT.upper(), SCRIPT.strip(),
    "My test of the heap\n\n" + SCRIPT.replace("\n", "  # note\n\n"), SCRIPT.replace(" ", ",")],
    ids=["plain", "crlf", "cr", "bom", "capitals", "no_last_newline", "title_and_comments", "commas"])
def test_a_script_reads_the_same_however_it_was_saved(pbufkit, text):
    steps = pbufkit.report("heap", "-", input=text.encode())["steps"]
    assert [tuple(step.values()) for step in steps] == [(8, 108), (116, 1140), (116, 136), (None, 28), (None, 28)]


@pytest.mark.parametrize("line, cause", [("maloc b 1", "no operation"), ("free b", "not allocated"),
                                         ("malloc a 1", "still allocated"), ("malloc b -1", "no size")])
def test_a_bad_line_is_named(pbufkit, line, cause):
    message = pbufkit.refusal("heap", "-", input=f"malloc a 1\n{line}\n".encode())
    assert ":2: " in message and cause in message


def test_full_and_fragmented_are_told_apart(pbufkit):
    assert "was fragmented" in pbufkit("heap", SAMPLES / "fragmentation.txt", "--heap-size=1600").stdout
    assert "was full" in pbufkit("heap", "-", "--fail-on-drop", input=SCRIPT.encode(), status=1).stdout


def test_an_id_stays_text(pbufkit):
    result = pbufkit("heap", "-", "--csv=steps.csv", input=b"malloc =1+1 8\nmalloc \x1b[2J 8\n")
    assert "=1+1" in result.stdout and "\x1b" not in result.stdout
    assert next(csv.DictReader(pathlib.Path("steps.csv").read_text().splitlines()))["id"] == "'=1+1"


@pytest.mark.release_only
@pytest.mark.parametrize("holes", ["one", "of_every_size", "none_large_enough"])
def test_time_grows_with_the_script_and_not_with_its_square(pbufkit, holes):
    def seconds_for(count):
        sizes = [16 + 4 * (number // 2 % 200) if holes == "of_every_size" else 16 for number in range(count)]
        lines = [f"malloc s{number} {size}" for number, size in enumerate(sizes)]
        lines += [f"free s{number}" for number in range(0, 1 if holes == "one" else count, 2)]
        lines += [f"calloc l{number} 64" for number in range(count)]
        heap_size = sum(sizes) + 12 * count + (0 if holes == "none_large_enough" else 76 * count)
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        text = pbufkit("heap", "-", "--heap-size", heap_size, input="\n".join(lines).encode()).stdout
        if holes == "one":
            assert f"The longest search visited {2 * count} blocks" in " ".join(text.split())
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    assert seconds_for(80_000) < 24 * max(seconds_for(10_000), 0.03)
