"""Runs examples/ray_thumbnails.py on two Ray nodes. usage: make test-cluster"""

import shutil
import signal
import sys
import tempfile
from pathlib import Path

from wand.version import MAGICK_VERSION

import ray_thumbnails
import samples
from nodes import (
    HEAD_ADDRESS,
    PATIENCE_SECONDS,
    Node,
    bring_up_loopback,
    private_environment,
    start,
    start_cluster,
    wait_until,
)

# The example resizes each image once, so the log has one line that starts like this for each run of a task.
RESIZE = "magick-accel: resize "


class Batch:
    """One run of the example, which starts at once."""

    def __init__(self, folder: Path, nodes: list[Node], images: dict[str, bytes], broken: dict[str, bytes]) -> None:
        self.input, self.output, self.log = folder / "in", folder / "out", folder / "example.log"
        self.nodes, self.broken = nodes, broken
        # This process has no preload library, so these are plain ImageMagick's files.
        self.expected = {f"{name}.jpg": ray_thumbnails.thumbnail(content) for name, content in images.items()}
        assert len(set(self.expected.values())) == len(images), "a mix-up of files would go unnoticed"
        samples.write_folder(self.input, images | broken)
        self.resizes_before = self.resizes()
        # With no retries, a worker that dies costs a file.
        settings = {"RAY_ADDRESS": HEAD_ADDRESS, "RAY_TASK_MAX_RETRIES": "0"}
        environment = private_environment(folder / "home") | settings
        self.process = start([sys.executable, ray_thumbnails.__file__, self.input, self.output], environment, self.log)

    def resizes(self) -> int:
        return sum(node.logged(RESIZE) for node in self.nodes)

    def files_done(self) -> int:
        return len(list(self.output.glob("*.jpg")))

    def check(self) -> None:
        status = self.process.wait(PATIENCE_SECONDS)
        made = {path.name: path.read_bytes() for path in self.output.iterdir()}
        assert made.keys() == self.expected.keys(), f"missing or extra: {made.keys() ^ self.expected.keys()}"
        different = [name for name in made if made[name] != self.expected[name]]
        assert not different, f"not plain ImageMagick's bytes: {different}"
        resizes = self.resizes() - self.resizes_before
        assert resizes == len(made), f"{resizes} resizes were logged for {len(made)} images"
        unnamed = [name for name in self.broken if f"{self.input / name}: " not in self.log.read_text()]
        assert not unnamed, f"no message names {unnamed}"
        assert status == (1 if self.broken else 0), f"the example's exit status is {status}"
        print(f"  {len(made)} files equal plain ImageMagick's, and each was made once")


def check_a_mixed_folder(folder: Path, nodes: list[Node]) -> None:
    print("A folder with awkward names and broken files")
    batch = Batch(folder, nodes, samples.photos(20) | samples.awkward_images(), samples.broken_files())
    batch.check()
    print(f"  {len(batch.broken)} broken files were named, and the exit status is 1")
    for node in nodes:
        done, served = node.calls_done(), node.logged("via server")
        assert done >= served > 0, f"{node.name}: its server ran {done} calls, and its workers logged {served}"
        print(f"  {node.name}: its server ran {done} calls")


def check_a_killed_server(folder: Path, survivor: Node, victim: Node) -> None:
    print("A server that is killed in mid-batch")
    batch = Batch(folder, [survivor, victim], samples.photos(60), {})
    wait_until("the first files were written", lambda: batch.files_done() >= 4, batch.process)
    wait_until("the server was seen in a call", victim.is_in_a_call, batch.process)
    victim.server.kill()
    assert victim.server.wait() == -signal.SIGKILL
    files_done, survivor_calls = batch.files_done(), survivor.calls_done()
    print(f"  {victim.name}: its server was killed with {files_done} of {len(batch.expected)} files written")

    unserved = f"{RESIZE}goes to the built-in device: there is no server"
    wait_until("the node worked without its server", lambda: victim.logged(unserved) >= 3, batch.process)
    victim.start_server()
    batch.check()
    assert victim.calls_done() > 0, "the new server got no call"
    assert survivor.calls_done() > survivor_calls, "the other node's server got no more calls"
    cut_off = victim.logged("the connection to the server has ended")
    print(f"  {victim.name}: calls cut off: {cut_off}; images resized with no server: {victim.logged(unserved)}")
    print(f"  {victim.name}: a new server then ran {victim.calls_done()} calls")


def main() -> None:
    # The first process of a namespace ignores a signal that has no handler.
    for ending in signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, signal.default_int_handler)
    bring_up_loopback()
    assert "libmagick_accel" not in Path("/proc/self/maps").read_text(), "unset LD_PRELOAD for this test"
    folder = Path(tempfile.mkdtemp(prefix="ray", dir="/tmp"))  # Short, because Ray's sockets lie deep inside.
    print(f"{MAGICK_VERSION}\nThe logs are in {folder}, which stays if a check fails")
    head, second = start_cluster(Path(sys.argv[1]), folder)
    check_a_mixed_folder(folder / "mixed", [head, second])
    check_a_killed_server(folder / "killed", head, second)
    shutil.rmtree(folder)
    print("Passed")


if __name__ == "__main__":
    main()
