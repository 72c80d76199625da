"""Running the command and the tools around it."""
import json
import os
import pathlib
import shutil
import subprocess
import sys

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "apps/samples"
DATA = ROOT / "tests/data"
CLIENT = [sys.executable, ROOT / "tests/system/client.py"]
IS_ROOT = os.geteuid() == 0
PRIVATE_NETWORK = ["unshare", "--net"] + ([] if IS_ROOT else ["--map-root-user"])
os.environ["PATH"] += ":/usr/sbin:/sbin"


def cannot_run(reason):
    """In CI every test that needs only the machine must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def tool(*names):
    return next(filter(None, map(shutil.which, names)), None) or cannot_run(f"{names[0]} is not installed")


def variant(name):
    return ROOT / "build/variants" / name


def run(*command, status=0, timeout=300, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run([str(word) for word in command], capture_output=True, timeout=timeout, **options)
    result.stdout, result.stderr = (stream.decode(errors="replace") for stream in (result.stdout, result.stderr))
    assert status in (None, result.returncode), result.stdout[-3000:] + result.stderr[-3000:]
    return result


def tshark(capture, *arguments):
    checks = [f"-o{protocol}.check_checksum:TRUE" for protocol in ("ip", "udp", "tcp")]
    return run(tool("tshark"), "-n", "-r", capture, *checks, *arguments).stdout.splitlines()


def checked(report):
    """What must hold of every run."""
    if "leaked" in report and "ran_out" not in report:  # What `inspect` finds leaked is the device's.
        frames = report["frames"]
        assert frames["read"] == frames["handled"] + sum(frames["skipped"].values()) + sum(frames["dropped"].values())
        assert report["leaked"] == 0
    return report


def read_report(path):
    return checked(json.loads(pathlib.Path(path).read_text()))


class Pbufkit:
    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, **options):
        return run(self.path, *arguments, **options)

    def report(self, command, *arguments, **options):
        return checked(json.loads(self(command, "--json", "-", *arguments, **options).stdout))

    def refusal(self, *arguments, **options):
        """The one message that goes with status 2."""
        lines = self(*arguments, status=2, **options).stderr.splitlines()
        (message,) = [line for line in lines if not line.startswith("warning: ")]
        assert message.startswith("pbufkit: ") and ". " in message, "it must give a cause and a remedy"
        return message


class Network:
    """A network namespace that lasts as long as this object, with the servers that were started in it."""

    def __enter__(self):
        holder = subprocess.Popen([*PRIVATE_NETWORK, "sh", "-c", "echo; exec cat"],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holder.stdout.readline()
        self.processes = [holder]
        self.enter = ["nsenter", f"--target={holder.pid}", "--net"]
        self.enter += [] if IS_ROOT else ["--user", "--preserve-credentials"]
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.kill()
            process.communicate()

    def __call__(self, *command, **options):
        return run(*self.enter, *command, **options)

    def start(self, *command, first_word="Serving"):
        """Starts a server, and waits until it says that it serves."""
        server = subprocess.Popen([*self.enter, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.processes.append(server)
        assert server.stderr.readline().startswith(first_word)
        return server

    def serve(self, pbufkit, *flags):
        """Starts `echo`, which writes report.json."""
        return self.start(pbufkit.path, "echo", "--json=report.json", "--duration=120s", *flags)

    def try_every_echo(self):
        assert "3 received" in self("ping", "-c3", "-i0.2", "-w10", "-s8000", "192.0.2.2").stdout
        self(*CLIENT, "udp", 0, 1472, 8000)
        self(*CLIENT, "tcp", 3, 500_000)
