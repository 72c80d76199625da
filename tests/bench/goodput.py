"""Compares the goodput of TCP echo under `fair` and `greedy`, in settings drawn at random.

Fails if `fair` has less than half of `greedy`'s in any of them.
"""
import argparse
import json
import math
import pathlib
import random
import statistics
import subprocess
import sys

CLIENT = [sys.executable, str(pathlib.Path(__file__).resolve().parents[1] / "system/client.py")]
SCENARIOS = ["tcp-bulk", "tcp-chatty", "slow-reader", "short-connections"]
SHOWN_HEAPS = [1600, 2400, 4000, 6000, 8000, 12000, 16000, 32000]
LEAST_RATIO = 0.5


def draw_number(rng, least, most):
    """Often an end of the range, and otherwise as often on a linear scale as on a logarithmic one."""
    logarithmic = math.exp(rng.uniform(math.log(max(least, most / 100)), math.log(most)))
    return round(rng.choices([least, most, rng.uniform(least, most), logarithmic], weights=[1, 1, 3, 3])[0])


def draw_settings(seed, count):
    rng = random.Random(seed)
    return [[f"--scenario={rng.choice(SCENARIOS)}",
             f"--clients={rng.randint(1, 6)}",
             f"--app-delay={draw_number(rng, 0, 5000)}us",
             f"--pool-size={draw_number(rng, 6, 40)}",
             f"--pool-bufsize={draw_number(rng, 128, 1536)}",
             f"--heap-size={draw_number(rng, 4000, 40000)}",
             f"--tcp-window={draw_number(rng, 2920, 11680)}",
             f"--delay={draw_number(rng, 0, 5000)}us"] for _ in range(count)]


def output_of(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def goodput(program, policy, flags):
    """In bits a second."""
    return json.loads(output_of(program, "replay", "--json=-", "--policy", policy, *flags))["clients"]["goodput"]


def ratio(program, flags):
    """Of `fair`'s goodput to `greedy`'s. It is infinite where `greedy` echoes nothing."""
    greedy = goodput(program, "greedy", flags)
    return goodput(program, "fair", flags) / greedy if greedy != 0 else math.inf


def compare_policies(program, seed, count):
    results = sorted((ratio(program, flags), flags) for flags in draw_settings(seed, count))
    ratios = [each for each, _ in results]
    below = sum(each < LEAST_RATIO for each in ratios)
    for each, flags in results[:max(below, 5)]:
        print(f"{each:.2f}", *flags)
    print(f"In {below} of {count} settings, fair has less than half of greedy's goodput. In "
          f"{sum(each > 1 / LEAST_RATIO for each in ratios)} it has more than twice. "
          f"The least ratio is {ratios[0]:.2f}, the first percentile {ratios[count // 100]:.2f} "
          f"and the median {statistics.median(ratios):.2f}.")
    return below == 0


def on_tap(program, heap, size, loss):
    runs = [output_of(program, "echo", "--heap-size", heap, "--duration=30s", "--", *CLIENT, "goodput", size, loss)
            for _ in range(3)]
    return statistics.median(int(run.split()[0]) for run in runs)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table(program):
    print_row("Heap", *SHOWN_HEAPS)
    for clients in (1, 4):
        for policy in ("fair", "greedy"):
            settings = [["--scenario=tcp-bulk", "--clients", clients, "--heap-size", heap] for heap in SHOWN_HEAPS]
            print_row(f"{clients} at once, `{policy}`",
                      *(f"{goodput(program, policy, flags) / 1e6:.1f}" for flags in settings))
    print_row("Linux on TAP, `fair`", *(on_tap(program, heap, 8 << 20, 0) for heap in SHOWN_HEAPS))
    print("With 1% loss each way:", on_tap(program, 16000, 16 << 20, 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pbufkit command")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2000, help="how many settings to draw")
    parser.add_argument("--by-heap", action="store_true", help="print Mbit/s by heap size instead, also against Linux")
    arguments = parser.parse_args()
    if arguments.by_heap:
        print_table(arguments.program)
    elif not compare_policies(arguments.program, arguments.seed, arguments.count):
        sys.exit(1)


if __name__ == "__main__":
    main()
