"""Turns Google Benchmark's JSON, on standard input, into a table of ratios."""
import collections
import json
import sys

ECHO_TARGETS = {"udp_echo/64": 1.3, "udp_echo/255": 1, "udp_echo/590": 1, "udp_echo/1514": 6,
                "tcp_echo/64": 1, "tcp_echo/255": 1, "tcp_echo/590": 1, "tcp_echo/1514": 3}
# These targets are against lwIP as firmware builds it. Debian's, with malloc behind it, has none.
BESIDE_LWIP = [
    ("pool_packet", "pool_packet/pbufkit", 1.5), ("heap_packet", "heap_packet/pbufkit", 1),
    ("checksum", "checksum/avx512", 15), ("checksum", "checksum/avx2", 15), ("checksum", "checksum/portable", None),
    *[(work, f"{work}/pbufkit", target) for work, target in ECHO_TARGETS.items()],
]
# Ours, the peer, and how many times as fast as the peer ours is meant to be.
PAIRS = [
    ("pool/pbufkit", "pool/mimalloc", 4), ("pool/pbufkit", "pool/glibc", None), ("pool/pbufkit", "pool/pmr", None),
    *[(f"replace/{ours}/{live}", f"replace/{peer}/{live}", target) for live in (256, 4096)
      for ours, peer, target in (("tlsf", "glibc", 1), ("tlsf", "mimalloc", None), ("tlsf", "pmr", None),
                                 ("first_fit", "glibc", None))],
    *[(ours, f"{work}/{lwip}", target if lwip == "lwip" else None)
      for lwip in ("lwip", "lwip_on_malloc") for work, ours, target in BESIDE_LWIP],
    ("tap_udp/pbufkit", "tap_udp/bare_loop", 0.9), ("tap_tcp/pbufkit", "tap_tcp/lwip", 1),
    ("replay/pbufkit", "replay/tcpdump", 0.5), ("replay/echo_app", "replay/pbufkit", None),
    ("scale/pool/160", "scale/pool/16", 1 / 1.5), ("scale/connections/1000", "scale/connections/100", 1 / 1.5),
    ("replay/pbufkit", "scale/tenth_of_the_capture", 1 / 1.5),
]


def read_runs():
    """Each benchmark's runs, with `ns` for one item."""
    runs = collections.defaultdict(list)
    for run in json.load(sys.stdin)["benchmarks"]:
        if run.get("error_occurred"):
            sys.exit(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            run["ns"] = 1e9 / run["items_per_second"] if "items_per_second" in run else run["real_time"]
            runs[run["name"].removesuffix("/real_time")].append(run)
    return runs


def main():
    runs = read_runs()

    def best(name, key="ns"):
        """Other work on the machine only ever adds time, so the fastest run is the steadiest figure."""
        return min(run[key] for run in runs[name])

    print("| ours | ns | peer | ns | times as fast | target |\n|---|--:|---|--:|--:|---|")
    for ours, peer, target in PAIRS:
        if ours in runs and peer in runs:
            ratio = best(peer) / best(ours)
            verdict = f"{target:.2g}, {'met' if ratio >= target else 'missed'}" if target else ""
            print(f"| {ours} | {best(ours):.1f} | {peer} | {best(peer):.1f} | {ratio:.2f} | {verdict} |")
        elif peer in runs:
            print(f"| {ours} | not run | {peer} | {best(peer):.1f} | | |")
    for name in sorted(runs):
        if "p99.9_ns" in runs[name][0]:
            print(f"{name}: 99.9th percentile {best(name, 'p99.9_ns'):.0f} ns")


if __name__ == "__main__":
    main()
