"""Ray nodes on loopback, each with its own server, set up as examples/ray_thumbnails.py says.

Nothing here stops a process. The test is the first process of a PID namespace, so the kernel ends all the others
when it ends, however that happens.
"""

import fcntl
import os
import re
import secrets
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HEAD_ADDRESS = "127.0.0.1:6379"
PATIENCE_SECONDS = 300
CLUSTER_TOKEN = secrets.token_hex()
# What chooses an ImageMagick and a driver. No other variable of the user's reaches the cluster.
INHERITED = ["PATH", "LD_LIBRARY_PATH", "MAGICK_HOME", "WAND_MAGICK_LIBRARY_SUFFIX", "OCL_ICD_VENDORS"]


def bring_up_loopback() -> None:
    """Does `ip link set lo up`, in the namespaces that `make test-cluster` has made."""
    assert os.getpid() == 1, "run this through `make test-cluster`, which gives it namespaces of its own"
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def private_environment(home: Path) -> dict[str, str]:
    """An environment that keeps caches and sockets in `home`, and in which Ray calls nobody."""
    home.mkdir()
    # Without this file, Ray asks the cloud providers' metadata services, even when statistics are off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | {
        "HOME": str(home),
        "TMPDIR": str(home),
        "RAY_AUTH_TOKEN": CLUSTER_TOKEN,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # Ray would still report that statistics are off.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # See loopback_ray.py.
    }


def start(command: list[str | Path], environment: dict[str, str], log: Path) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)


def wait_until(what: str, has_happened: Callable[[], bool], process: subprocess.Popen[bytes]) -> None:
    """Fails if `process` ends first."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_happened():
        assert process.poll() is None, f"{process.args!r} ended with status {process.returncode} before {what}"
        assert time.monotonic() < deadline, f"{PATIENCE_SECONDS} s passed before {what}"
        time.sleep(0.005)


class Node:
    def __init__(self, command: Path, home: Path) -> None:
        self.command, self.home, self.name = command, home, home.name
        self.environment = private_environment(home) | {
            "MAGICK_ACCEL_SERVER": str(home / "socket"),
            # PoCL stands in for a GPU, so it has to be named.
            "MAGICK_ACCEL_DEVICE": "opencl",
        }

    def start_server(self) -> None:
        self.server = start([self.command, "serve"], self.environment, self.home / "server.log")
        wait_until(f"{self.name}'s server answered", lambda: self.status() != "", self.server)

    def start_ray(self, *role: str) -> None:
        ray: list[str | Path] = [sys.executable, "-u", Path(__file__).with_name("loopback_ray.py"), "start", *role]
        ray += ["--block", "--node-ip-address=127.0.0.1", "--disable-usage-stats", f"--temp-dir={self.home}/ray"]
        # With these counts given, Ray does not look for GPUs, nor ask a metadata service about TPUs.
        ray += ["--num-cpus=1", "--num-gpus=0", '--resources={"TPU": 0}', "--object-store-memory=200000000"]
        # Under `auto`, which calls are served would depend on the speed of the machine.
        settings = {"MAGICK_ACCEL": "always", "MAGICK_ACCEL_LOG": "1"}
        log = self.home / "ray.log"
        process = start([self.command, "run", *ray], self.environment | settings, log)
        wait_until(f"{self.name}'s Ray started", lambda: "Ray runtime started" in log.read_text(), process)

    def status(self) -> str:
        """What `magick-accel status` prints, which is nothing if there is no server."""
        return subprocess.run([self.command, "status"], env=self.environment, capture_output=True, text=True).stdout

    def calls_done(self) -> int:
        return int(re.findall(r"^calls: (\d+) done", self.status(), re.MULTILINE)[0])

    def is_in_a_call(self) -> bool:
        """A call holds memory for its images until its result has been sent."""
        return re.search(r"images: [1-9]", self.status()) is not None

    def logged(self, words: str) -> int:
        """How often this node's Ray workers have logged `words`."""
        logs = self.home.glob("ray/session_latest/logs/worker-*.err")
        return sum(log.read_text(errors="replace").count(words) for log in logs)


def start_cluster(command: Path, folder: Path) -> tuple[Node, Node]:
    head, second = Node(command, folder / "head"), Node(command, folder / "second")
    head.start_server()
    head.start_ray("--head", "--include-dashboard=false", "--no-monitor")
    second.start_server()
    second.start_ray(f"--address={HEAD_ADDRESS}")
    return head, second
