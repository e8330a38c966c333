"""Makes a JPEG thumbnail of each file in a folder, on a Ray cluster.

Every node needs magick-accel, the same ImageMagick and Python, and
`pip install ray wand`. Ray 2.61 also needs a token: run
`ray get-auth-token --generate` once, and copy ~/.ray/auth_token to every node.
Start each node with `magick-accel run ray start`. The folders need not be
shared: this script reads and writes every file, and Ray carries the bytes.

On a node with a GPU, name a server before `ray start`:

    sudo systemctl enable --now magick-accel@$USER.socket
    export MAGICK_ACCEL_SERVER=/run/magick-accel/$USER/socket

The node's workers all share it and load no driver, so tasks need no
`num_gpus`. Without systemd, name a path in a folder of your own, and run
`magick-accel serve` under any supervisor. Do not rely on the server that `run`
starts: it ends after five idle minutes, and workers start none. If a server
dies, the built-in device takes its calls until there is another, and Ray sees
no failure.

Each bad file is named on standard error, the rest are done, and the exit
status is 1. ImageMagick 6 does not tell Wand that a JPEG is truncated, so
there such a file gets a thumbnail.
"""

import argparse
import os
import sys
import warnings
from pathlib import Path

import ray
from wand.exceptions import CorruptImageWarning
from wand.image import Image


def thumbnail(original: bytes) -> bytes:
    """Runs on any node. It gets bytes and not a path, so the nodes need no shared folder."""
    warnings.simplefilter("error", CorruptImageWarning)  # Such as for a truncated JPEG.
    with Image(blob=original) as image:
        del image.sequence[1:]  # Only the first frame or page.
        image.auto_orient()
        image.transform(resize="1024x1024>")
        image.unsharp_mask(radius=0, sigma=1, amount=0.8, threshold=0.02)
        image.background_color = "white"
        image.alpha_channel = "remove"
        return bytes(image.make_blob("jpeg"))


def save(path: Path, content: bytes) -> None:
    """The file gets its name only once it is whole."""
    partial = path.with_name(f".partial-{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path, help="a folder of images; its subfolders are left out")
    parser.add_argument("output", type=Path, help="another folder, where NAME becomes NAME.jpg")
    folders = parser.parse_args()
    try:
        waiting = sorted((path for path in folders.input.iterdir() if path.is_file()), reverse=True)
        folders.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    if folders.output.samefile(folders.input):
        parser.error("the output must be another folder")

    ray.init(address="auto")
    task = ray.remote(thumbnail)
    most_running = 2 * ray.cluster_resources()["CPU"]  # Keeps every core busy, with few files in memory.
    running: dict[ray.ObjectRef[bytes], Path] = {}
    status = 0
    while waiting or running:
        try:
            if waiting and len(running) < most_running:
                source = waiting.pop()
                running[task.remote(source.read_bytes())] = source
            else:
                [finished], _ = ray.wait(list(running))
                source = running.pop(finished)
                save(folders.output / f"{source.name}.jpg", ray.get(finished))
        except (OSError, ray.exceptions.RayError) as error:
            print(f"{source}: {getattr(error, 'cause', error)}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
