"""Times whole jobs with and without us, with default settings, and prints tables for docs/reference/performance.md.

It fails unless our code ran in each job, and each file equals plain ImageMagick's, byte for byte. Jobs are timed from
start to exit with the log on, once their self-checks are made and any server is ready. A time is a median, and a peak
the highest. By default we run 5 times and plain ImageMagick 3; on one thread and in the crowd, 3 times and once; and in
the tiny command, 200 and 100 times.

"No driver" hides every OpenCL driver. "With drivers" differs from it only by noise, unless it says "served". "Host's
coders" is the share of our time that goes to WebP, AVIF, TIFF or GIF. A virtual machine that hands idle memory back
can add 70 ms to a job on the photo.

libvips is the installed library, or the one that LIBVIPS names. It takes turns with us, in a process that has already
made the thumbnail once.
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path

import coders
import counting
import inputs
import languages
import recipes
import situations
from chart import draw_gains
from rig import HOSTS, ROOT, describe, forget_settings, magick
from ways import Setting, Way, Ways, new_user

TABLES = {"recipes": ROOT / "benches/recipes.tsv", "more": ROOT / "benches/recipes-more.tsv"}
PARTS = [*TABLES, *situations.PARTS, "codecs", "clients", "counting"]


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).expanduser().resolve()

    names = [recipe.name for file in TABLES.values() for recipe in recipes.read(file)]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, help="default: all, or with --only the two tables of recipes")
    add("--only", nargs="+", choices=names, metavar="RECIPE")
    add("--host", default="im6", help="a folder in build/hosts")
    add("--inputs", type=path, help=f"a folder with real {', '.join(inputs.GENERATED)}")
    add("--drivers", action="store_true", help="also measure with the OpenCL drivers in sight")
    add("--repeats", type=int, default=5, help="the number of rounds. Slow contenders sit some out")
    add("--chart", type=path, help="an SVG file to draw the first table's gains with no driver in")
    options = parser.parse_args()
    options.parts = options.parts or (list(TABLES) if options.only else PARTS)
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.chart and "recipes" not in options.parts:
        parser.error("--chart needs the part `recipes`")
    return options


def draw(file: Path, results: recipes.Results, way: Way) -> None:
    gains = {name: way.gain(uses) for name, uses in results.items()}
    mean = statistics.geometric_mean(gains.values())
    title = f"How many times sooner whole commands end, with no driver and identical files (geometric mean {mean:.1f})"
    file.write_text(draw_gains(title, gains))


def run_parts(setting: Setting, options: argparse.Namespace) -> None:
    for part, file in TABLES.items():
        if part in options.parts and (table := recipes.read(file, options.only)):
            results = recipes.time_table(setting, table)
            if part == "recipes" and options.chart:
                draw(options.chart, results, setting.ways.no_driver)
    situations.time_table(setting, [part for part in situations.PARTS if part in options.parts])
    if "codecs" in options.parts:
        coders.time_table(setting)
    if "clients" in options.parts:
        languages.time_table(setting)
    if "counting" in options.parts:
        counting.cost(setting)
        counting.estimate(setting, recipes.read(TABLES["recipes"], options.only))


def main() -> None:
    options, start = parse_options(), time.monotonic()
    convert = magick(HOSTS / options.host)
    forget_settings()
    # PNG files hold the time at which they were written.
    os.environ["SOURCE_DATE_EPOCH"] = "1"
    print(f"{describe(convert)}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.ExitStack() as users:
        inputs.provide(convert, options.inputs)
        no_driver = users.enter_context(new_user(sees_drivers=False))
        with_drivers = users.enter_context(new_user(sees_drivers=True)) if options.drivers else None
        run_parts(Setting(convert, Ways(no_driver, with_drivers), options.repeats), options)
    print(f"All files were identical. This took {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
