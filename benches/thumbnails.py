"""Sets libvips beside the recipes that make a thumbnail of the photo."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator, Mapping

import vips
from rig import ms, print_table, run
from timing import Contender, Use
from ways import Way

# libvips's like jobs: the square that it fits the picture into, the JPEG quality, and whether it sharpens.
LIKE_JOBS = {
    "wp-large": "1024 82 sharpen",
    "wp-medium": "300 82 sharpen",
    "mediawiki": "800 80 sharpen",
    "nextcloud": "2048 95 plain",
}


@contextlib.contextmanager
def peers(recipe: str) -> Iterator[dict[str, Contender]]:
    """libvips, if it is installed and has a like job. Its time is a warm process's, and its peak a fresh one's."""
    if recipe not in LIKE_JOBS or vips.path() is None:
        yield {}
        return
    command = [sys.executable, vips.__file__, "photo.jpg", *LIKE_JOBS[recipe].split()]
    peak = float(run([*command, "peak"]).stdout)
    with subprocess.Popen([*command, "time"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as warm:

        def once() -> Use:
            assert warm.stdout
            print(file=warm.stdin, flush=True)
            return Use(float(warm.stdout.readline()), peak)

        once()
        yield {"libvips": Contender(once)}


def report(results: Mapping[str, Mapping[Way | str, Use]], way: Way) -> None:
    pairs = {name: (uses[way], uses["libvips"]) for name, uses in results.items() if "libvips" in uses}
    rows = [
        [name, ms(ours.ms), ms(peer.ms), f"{ours.ms / peer.ms:.2f}", f"{ours.peak_mib:.0f}", f"{peer.peak_mib:.0f}"]
        for name, (ours, peer) in pairs.items()
    ]
    if rows:
        print_table(["Job", "Ours, ms", "libvips, ms", "Ours / libvips", "Our peak MiB", "libvips's"], rows)
    elif LIKE_JOBS.keys() & results.keys():
        print("libvips is left out: it is not installed, and LIBVIPS names no library.\n")
