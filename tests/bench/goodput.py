"""Prints TCP goodput by heap size, in Mbit/s: in `tcp-bulk` under both policies, and against Linux on TAP."""
import itertools
import json
import pathlib
import statistics
import subprocess
import sys

CLIENT = [sys.executable, str(pathlib.Path(__file__).resolve().parents[1] / "system/client.py")]
SHOWN_HEAPS = [1600, 2400, 4000, 6000, 8000, 12000, 16000, 32000]
ALL_HEAPS = [round(1600 * 20 ** (step / 76)) for step in range(77)]


def pbufkit(*arguments):
    return subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, text=True).stdout


def curve(heaps, policy, *flags):
    sweep = "heap-size=" + ",".join(map(str, heaps))
    report = pbufkit("exhaust", "--scenario=tcp-bulk", "--json=-", "--sweep", sweep, "--policy", policy, *flags)
    return [point["goodput"] / 1e6 for point in json.loads(report)["points"]]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_worst_ratios():
    to_greedy, to_smaller = [], []
    for flags in itertools.product([f"--clients={count}" for count in range(1, 5)], ["--heap=first-fit", "--heap=tlsf"],
                                   ["--mss=536", "--mss=1460"], [f"--tcp-segments={n}" for n in (3, 4, 5, 8, 16, 64)]):
        fair, greedy = curve(ALL_HEAPS, "fair", *flags), curve(ALL_HEAPS, "greedy", *flags)
        to_greedy += [ours / theirs for ours, theirs in zip(fair, greedy) if theirs != 0]
        to_smaller += [ours / best for ours, best in zip(fair, itertools.accumulate(fair, max))]
    print(f"Of {len(to_smaller)} settings, the worst has {min(to_greedy):.2f} of greedy's goodput, "
          f"and {min(to_smaller):.2f} of a smaller heap's.")


def on_tap(heap, policy, size, loss):
    runs = [pbufkit("echo", "--heap-size", heap, "--policy", policy, "--duration=30s", "--", *CLIENT, "goodput", size,
                    loss).split()[0] for _ in range(3)]
    return statistics.median(int(run) if run.isdigit() else 0 for run in runs)


print_row("Heap", *SHOWN_HEAPS)
for clients, policy in itertools.product((1, 4), ("fair", "greedy")):
    goodputs = curve(SHOWN_HEAPS, policy, "--clients", clients)
    print_row(f"{clients} at once, `{policy}`", *(f"{goodput:.1f}" for goodput in goodputs))
print_row("Linux on TAP, `fair`", *(on_tap(heap, "fair", 8 << 20, 0) for heap in SHOWN_HEAPS))
print("With 1% loss each way:", on_tap(16000, "fair", 16 << 20, 1))
print_worst_ratios()
