"""Times whole commands with and without us, with default settings.

Every output must equal plain ImageMagick's, byte for byte. docs/performance.md has the method.
"""

import argparse
import filecmp
import json
import os
import shlex
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import inputs
import wordpress
from chart import draw_gains
from peers import thumbnail
from rig import ACCEL, HOSTS, PRELOAD, ROOT, Command, magick, make_ready, ms, own_socket, print_table, run, timed

# libvips's like jobs: the square that it fits the picture into, whether it sharpens, and the JPEG quality.
THUMBNAILS = {
    "wp-large": (1024, True, 82),
    "wp-medium": (300, True, 82),
    "mediawiki": (800, True, 80),
    "nextcloud": (2048, False, 95),
}
CODECS = ("jpeg-read", "jpeg-write", "png-read", "png-write")
UPLOAD = "-auto-orient -resize 1024x1024 -unsharp 0x1"

# A job that gains less than this is repeated more often, so that noise is not taken for a loss.
CLOSE = 1.15


class Recipe(NamedTuple):
    name: str
    user: str
    arguments: str
    extension: str


class Times(NamedTuple):
    theirs: float
    ours: float
    peer: float | None = None

    @property
    def gain(self) -> float:
        return self.theirs / self.ours

    def cells(self) -> list[str]:
        return [ms(self.theirs), ms(self.ours), f"{self.gain:.2f}×"]


def in_turns(repeats: int, *runs: Callable[[], float]) -> Times:
    """Medians. The runs take turns, so that a busy machine slows all alike. The first two must leave the same files."""

    def medians() -> Times:
        return Times(*map(statistics.median, zip(*rounds, strict=True)))

    rounds = [[one() for one in runs] for _ in range(repeats)]
    if medians().gain < CLOSE:
        rounds += [[one() for one in runs] for _ in range(2 * repeats)]
    names = os.listdir("theirs")
    same, _, _ = filecmp.cmpfiles("theirs", "ours", names, shallow=False)
    if not names or same != names:
        sys.exit(f"these files differ: {set(names) - set(same)}")
    for name in names:
        os.remove(f"theirs/{name}")
        os.remove(f"ours/{name}")
    return medians()


def compare(options: argparse.Namespace, arguments: str, output: str, peer: Callable[[], float] | None = None) -> Times:
    command: Command = [options.convert, *shlex.split(arguments)]
    if " ran on " not in (log := make_ready([*command, f"ours/{output}"])):
        sys.exit(f"we ran no step of {arguments}:\n{log}")
    return in_turns(
        options.repeats,
        lambda: timed([*command, f"theirs/{output}"])[0],
        lambda: timed([ACCEL, "run", *command, f"ours/{output}"])[0],
        *filter(None, [peer]),
    )


def shares(command: Command) -> list[float]:
    """The parts of a command's time with us that go to the codecs, and to the quantizer."""
    report = json.loads(run([ACCEL, "profile", "--json", "--output", "-", *command]).stdout)
    codecs = [row for row in report["rows"] if row["category"] in ("read", "write") or row["operation"] in CODECS]
    quantizer = [row for row in report["rows"] if (row["function"] or "").startswith(("Quantize", "Remap"))]
    return [sum(row["seconds"] for row in rows) / report["seconds"] for rows in (codecs, quantizer)]


def recipes(options: argparse.Namespace) -> None:
    lines = options.recipes.read_text().splitlines()
    table = [Recipe(*line.split("\t")) for line in lines if line.strip() and not line.startswith("#")]
    has_webp = "WEBP" in run([options.convert, "-list", "format"]).stdout
    results, left, rows = {}, [], []
    for name, _, arguments, extension in (row for row in table if not options.only or row.name in options.only):
        extension = "jpg" if extension == "webp" and not has_webp else extension
        peer = thumbnail("photo.jpg", *THUMBNAILS[name]) if name in THUMBNAILS else None
        results[name] = times = compare(options, arguments, f"{name}.{extension}", peer)
        left.append(shares([options.convert, *shlex.split(arguments), f"profiled.{extension}"]))
        rows.append([name, *times.cells(), *(f"{share:.0%}" for share in left[-1]), ms(times.peer)])
    print_table(["Job, ms", "Without us", "With us", "Gain", "Codecs", "Quantizer", "libvips"], rows)
    print("libvips makes a like thumbnail in a warm process. Its pixels differ. A dash means that it was not timed.")
    print("" if has_webp else "This ImageMagick has no WebP, so those jobs wrote JPEG.\n")
    worst = min(results, key=lambda name: results[name].gain)
    mean = statistics.geometric_mean(times.gain for times in results.values())
    print(f"{len(results)} identical files. Geometric mean {mean:.2f}×; worst {worst}, {results[worst].gain:.2f}×\n")
    codecs, quantizer = map(statistics.mean, zip(*left, strict=True))
    print(f"On average, the codecs take {codecs:.0%} of a job's time with us, and the quantizer {quantizer:.0%}.\n")
    if options.chart:
        title = f"How many times sooner whole commands end, with identical files (geometric mean {mean:.1f})"
        options.chart.write_text(draw_gains(title, {name: times.gain for name, times in results.items()}))


def crowd(options: argparse.Namespace) -> None:
    job: Command = [options.convert, "photo.jpg", *shlex.split(UPLOAD)]

    def batch(prefix: Command, folder: str) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(run, [[*prefix, *job, f"{folder}/{i}.jpg"] for i in range(64)]))
        return (time.perf_counter() - start) * 1e3

    if " ran on " not in make_ready([*job, "null:"]):
        sys.exit("we ran no step of the upload")
    times = in_turns(1 + options.repeats // 3, lambda: batch([], "theirs"), lambda: batch([ACCEL, "run"], "ours"))
    report(f"64 commands of `{UPLOAD}`, 16 at once", times)


def upload(options: argparse.Namespace) -> None:
    """This uses PHP's own ImageMagick, whichever host is chosen."""
    ours = {**os.environ, "LD_PRELOAD": PRELOAD["LD_PRELOAD"], "MAGICK_ACCEL_LOG": "1"}
    here = Path.cwd()
    with wordpress.worker(here / "theirs", os.environ) as plain, wordpress.worker(here / "ours", ours) as preloaded:
        for _ in range(8):
            preloaded()
        times = in_turns(options.repeats, plain, preloaded)
    if "resize ran on " not in Path("ours.log").read_text():
        sys.exit("no device took the upload")
    report("WordPress's seven sizes in one php-fpm worker", times)


def large(options: argparse.Namespace) -> None:
    """On Debian's ImageMagick, whose policy puts such an image on disk."""
    run([ACCEL, "run", options.convert, "photo.jpg", "-sample", "8000x6000!", "-quality", "92", "large.jpg"])
    report(f"`{UPLOAD}` on 48 megapixels", compare(options, f"large.jpg {UPLOAD} -quality 82", "large.jpg"))


def report(name: str, times: Times) -> None:
    print_table(["Job, ms", "Without us", "With us", "Gain"], [[name, *times.cells()]])


PARTS = {part.__name__: part for part in [recipes, crowd, upload, large]}


def main(arguments: Sequence[str]) -> None:
    def path(text: str) -> Path:
        return Path(text).expanduser().resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["recipes"])
    parser.add_argument("--host", default="im6", help="a folder in build/hosts")
    parser.add_argument("--inputs", type=path, help=f"a folder with real {', '.join(inputs.GENERATED)}")
    parser.add_argument("--recipes", type=path, default=ROOT / "benches/recipes.tsv")
    parser.add_argument("--only", nargs="+", metavar="RECIPE")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--chart", type=path, help="an SVG file to draw the recipes' gains in")
    options = parser.parse_args(arguments)
    options.convert = magick(HOSTS / options.host)
    with own_socket():
        # PNG files hold the time at which they were written.
        os.environ["SOURCE_DATE_EPOCH"] = "1"
        inputs.provide(options.convert, options.inputs)
        Path("theirs").mkdir()
        Path("ours").mkdir()
        for part in options.parts:
            PARTS[part](options)


if __name__ == "__main__":
    main(sys.argv[1:])
