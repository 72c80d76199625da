"""Scores `size` on firmware whose real use is known. As a program: firmware_runs.py PBUFKIT FOLDER."""
import functools
import json
import math
import pathlib
import subprocess
import sys


def option_of(pool):
    return {"PBUF_POOL": "PBUF_POOL_SIZE", "RX_POOL": "RX_POOL"}.get(pool, "MEMP_NUM_" + pool)


def statistics(truth, tcp_failures=0):
    """A run's counters as stats_display() prints them, which leaves out a driver's own pool."""
    rows = {"HEAP": truth["heap"]} | {name: pool for name, pool in truth["pools"].items() if name != "RX_POOL"}
    return f"\nTCP\n\tmemerr: {tcp_failures}\n" + "".join(
        f"\nMEM {name}\n\tavail: {row['avail']}\n\tused: 0\n\tmax: {row['max']}\n\terr: {row['err']}\n"
        for name, row in rows.items())


def advised(report):
    return {name: each["recommended"] for name, each in report["options"].items()}


def lowered(report):
    return {name for name, each in report["options"].items() if each["recommended"] < each["configured"]}


class Run:
    def __init__(self, pbufkit, folder):
        self.pbufkit, self.folder = pbufkit, folder
        self.truth = json.loads((folder / "truth.json").read_text())
        self.firmware, self.pools = self.truth["firmware"], self.truth["pools"]

    def ask(self, *arguments, console=""):
        command = [self.pbufkit, *arguments, "--lwipopts", self.folder / "lwipopts.h", "--json=-"]
        return json.loads(subprocess.run(command, check=True, capture_output=True, input=console.encode()).stdout)

    def size(self, *flags, console=""):
        """Gives only the flags that a device's owner knows."""
        return self.ask("size", self.folder / "capture.pcap", f"--rx-ring={self.firmware['rx_ring']}",
                        f"--tx-ring={4 if self.firmware['async_tx'] else 0}",
                        f"--rx-buffers={self.pools.get('RX_POOL', {'avail': 0})['avail']}",
                        f"--link-rate={self.firmware['link_mbit']}M", *flags, console=console)

    @functools.cached_property
    def alone(self):
        return self.size()

    @functools.cached_property
    def measured(self):
        return self.size("--stats=/dev/stdin", console=statistics(self.truth))

    def too_small(self):
        """The control blocks' peak counts TIME_WAIT, and so is no need."""
        peaks = {option_of(name): pool["max"] for name, pool in self.pools.items() if name != "TCP_PCB"}
        other = self.truth.get("other", {})
        peaks |= {"MEM_SIZE": self.truth["heap"]["extent"], "TCPIP_MBOX_SIZE": other.get("tcpip_mbox_max", 0)}
        return [name for name, peak in peaks.items() if advised(self.measured).get(name, peak) < peak]

    def times_the_need(self):
        """Heap and receive buffers, against the true peaks or one connection's buffers, whichever is more."""
        values = {name: each["value"] for name, each in self.ask("options")["options"].items()}
        name, mss = self.firmware["rx_buffers"], values["TCP_MSS"]
        size = self.pools[name]["element_size"]
        heap = max(self.truth["heap"]["extent"], math.ceil(values["TCP_SND_BUF"] / mss) * (mss + 80))
        window = math.ceil(values["TCP_WND"] / mss) * math.ceil((mss + 54) / size)
        buffers = max(self.pools[name]["max"], window + self.firmware["rx_ring"])
        sizes = advised(self.measured)
        return (sizes["MEM_SIZE"] + sizes[option_of(name)] * size) / (heap + buffers * size)


def run_all(pbufkit, folder):
    return [Run(pbufkit, truth.parent) for truth in sorted(folder.glob("*/truth.json"))]


if __name__ == "__main__":
    for run in run_all(sys.argv[1], pathlib.Path(sys.argv[2])):
        verdicts = [(report["verdict"], report["suspects"]) for report in (run.alone, run.measured)]
        outcome = run.truth["starved_of"] if run.firmware["starved"] else (run.too_small(), run.times_the_need())
        print(run.folder.name, *verdicts, outcome)
