"""Scores `size` against real lwIP's own statistics. As a program it prints the table: lwip_runs.py PBUFKIT FOLDER."""
import json
import pathlib
import subprocess
import sys

from firmware_runs import statistics

POOLS = {"PBUF_POOL": "PBUF_POOL_SIZE", "TCP_SEG": "MEMP_NUM_TCP_SEG", "TCP_PCB": "MEMP_NUM_TCP_PCB",
         "REASSDATA": "MEMP_NUM_REASSDATA"}


class Score:
    def __init__(self, pbufkit, folder):
        self.name = folder.name
        truth = json.loads((folder / "truth.json").read_text())
        command = [pbufkit, "size", next(folder.glob("capture.*")), "--lwipopts", folder / "lwipopts.h", "--json=-",
                   "--service-time=0", "--link-rate=0", "--writes", truth.get("writes", "copy"), "--stats=/dev/stdin"]
        done = subprocess.run(command, check=True, capture_output=True, input=statistics(truth).encode())
        self.report = json.loads(done.stdout)
        self.sizes = {"heap": self.report["options"]["MEM_SIZE"]}
        self.sizes |= {pool: self.report["options"][option] for pool, option in POOLS.items()}
        self.true_max = {"heap": truth["heap"]["max"]} | {pool: truth["pools"][pool]["max"] for pool in POOLS}
        self.extent = truth["heap"]["extent"]
        self.send_buffer = self.report["settings"]["tcp-send-buffer"]
        self.found_the_device = self.report["device"] == truth["device_ip"]

    def is_close(self, resource):
        true = self.true_max[resource]
        allowed = {"heap": 0.05 * true, "TCP_PCB": 0, "REASSDATA": 0}.get(resource, max(1, 0.1 * true))
        return abs(self.sizes[resource]["estimate"] - true) <= allowed

    def is_enough(self):
        needs = {"heap": self.extent, "PBUF_POOL": self.true_max["PBUF_POOL"], "TCP_SEG": self.true_max["TCP_SEG"]}
        return all(self.sizes[resource]["recommended"] >= need for resource, need in needs.items())

    def is_thrifty(self):
        """`options` wants room for three send buffers where TIME_WAIT has kept many control blocks in use."""
        buffers = 3 if self.true_max["TCP_PCB"] > 2 * self.sizes["TCP_PCB"]["need"] + 2 else 1
        return self.sizes["heap"]["recommended"] <= 2 * max(self.extent, buffers * self.send_buffer) + 2048

    def row(self):
        cells = [(f"{size['estimate']} / {self.true_max[name]}", self.is_close(name))
                 for name, size in self.sizes.items()]
        cells.append((f"{self.sizes['heap']['recommended']} / {self.extent}", self.is_enough() and self.is_thrifty()))
        return f"| {self.name} | " + " | ".join(text if is_met else f"**{text}**" for text, is_met in cells) + " |"


def score_all(pbufkit, folder):
    return [Score(pbufkit, truth.parent) for truth in sorted(folder.glob("*/truth.json"))]


if __name__ == "__main__":
    print(*(score.row() for score in score_all(sys.argv[1], pathlib.Path(sys.argv[2]))), sep="\n")
