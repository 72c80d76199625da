"""Scores `size` on firmware whose real use is known. As a program: firmware_runs.py PBUFKIT FOLDER."""
import json
import math
import pathlib
import subprocess
import sys


def option_of(pool):
    return {"PBUF_POOL": "PBUF_POOL_SIZE", "RX_POOL": "RX_POOL"}.get(pool, "MEMP_NUM_" + pool)


class Run:
    def __init__(self, pbufkit, folder):
        self.folder, self.truth = folder, json.loads((folder / "truth.json").read_text())
        self.firmware, self.pools = self.truth["firmware"], self.truth["pools"]
        self.report = self.ask(pbufkit, "size", folder / "capture.pcap", *self.driver_flags())
        self.values = {name: each["value"] for name, each in self.ask(pbufkit, "options")["options"].items()}
        self.advised = {name: each["recommended"] for name, each in self.report["options"].items()}

    def ask(self, pbufkit, *arguments):
        command = [pbufkit, *arguments, "--lwipopts", self.folder / "lwipopts.h", "--json=-"]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    def driver_flags(self):
        """Only what a device's owner knows."""
        return [f"--rx-ring={self.firmware['rx_ring']}", f"--tx-ring={4 if self.firmware['async_tx'] else 0}",
                f"--rx-buffers={self.pools.get('RX_POOL', {'avail': 0})['avail']}",
                f"--link-rate={self.firmware['link_mbit']}M"]

    def too_small(self):
        """The control blocks' peak counts TIME_WAIT, and so is no need."""
        peaks = {option_of(name): pool["max"] for name, pool in self.pools.items() if name != "TCP_PCB"}
        other = self.truth.get("other", {})
        peaks |= {"MEM_SIZE": self.truth["heap"]["extent"], "TCPIP_MBOX_SIZE": other.get("tcpip_mbox_max", 0)}
        return [name for name, peak in peaks.items() if self.advised.get(name, peak) < peak]

    def times_the_need(self):
        """Heap and receive buffers, against the true peaks or one connection's buffers, whichever is more."""
        name, mss = self.firmware["rx_buffers"], self.values["TCP_MSS"]
        size = self.pools[name]["element_size"]
        heap = max(self.truth["heap"]["extent"], math.ceil(self.values["TCP_SND_BUF"] / mss) * (mss + 80))
        window = math.ceil(self.values["TCP_WND"] / mss) * math.ceil((mss + 54) / size)
        buffers = max(self.pools[name]["max"], window + self.firmware["rx_ring"])
        return (self.advised["MEM_SIZE"] + self.advised[option_of(name)] * size) / (heap + buffers * size)


def run_all(pbufkit, folder):
    return [Run(pbufkit, truth.parent) for truth in sorted(folder.glob("*/truth.json"))]


if __name__ == "__main__":
    for run in run_all(sys.argv[1], pathlib.Path(sys.argv[2])):
        outcome = run.report["suspects"] if run.firmware["starved"] else (run.too_small(), run.times_the_need())
        print(run.folder.name, run.report["verdict"], outcome)
