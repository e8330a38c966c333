"""Times real command lines on a 12-megapixel JPEG, decoding and encoding included, with and without us."""

import argparse
import os
import re
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from rig import ALWAYS, HOSTS, PHOTO, PRELOAD, Command, magick, ms, print_table, run, timed

JOBS = {
    "WordPress thumbnail": (
        "-filter Triangle -define filter:support=2.0 -resize 1024x768 -unsharp 0.25x0.25+8+0.065 -quality 82"
    ),
    "MediaWiki thumbnail": "-thumbnail 800x600! -depth 8 -sharpen 0x0.4 -quality 80",
    "drop shadow": "( +clone -background black -shadow 60x20+20+20 ) +swap -background white -layers merge +repage",
    "background blur": "-blur 0x20",
}
MOGRIFY = "-resize 1600x1200 -unsharp 0x1"


def measure(name: str, command: Command, decoding: float, repeats: int) -> list[str]:
    """One row of the table. The first run warms the cache, and shows that the device can do the job."""
    if " ran on " not in timed(command, ALWAYS)[1]:
        sys.exit(f"{name} did not use the device")
    rounds = [(timed(command), timed(command, PRELOAD), timed(command, ALWAYS)) for _ in range(repeats)]
    plain, auto, always = (statistics.median(time for time, _ in column) for column in zip(*rounds, strict=True))
    in_calls = sum(float(time) for time in re.findall(r"([\d.]+) ms\)", rounds[-1][2][1]))
    return [name, *map(ms, [plain, auto, always, decoding, in_calls, always - decoding - in_calls])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="im7", help="a folder in build/hosts")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--files", type=int, default=50, help="for mogrify")
    options = parser.parse_args()
    convert = magick(HOSTS / options.host)
    mogrify: Command = [convert.with_name(convert.name.replace("convert", "mogrify"))]
    if convert.name == "magick":
        mogrify = [convert, "mogrify"]

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run([convert, *shlex.split(PHOTO), "photo.jpg"], PRELOAD)
        decoding = statistics.median(timed([convert, "photo.jpg", "null:"])[0] for _ in range(3))
        rows = [
            measure(name, [convert, "photo.jpg", *shlex.split(job), "out.jpg"], decoding, options.repeats)
            for name, job in JOBS.items()
        ]
        files = [f"{i}.jpg" for i in range(options.files)]
        for file in files:
            os.link("photo.jpg", file)
        Path("out").mkdir()
        command = [*mogrify, "-path", "out", *shlex.split(MOGRIFY), *files]
        reading = timed([convert, "xc:", *(word for file in files for word in (file, "+delete")), "null:"])[0]
        rows.append(measure(f"mogrify, {options.files} files", command, reading, 1))
    print(
        "Whole commands, ms. The last three columns split `always`. The rest is start-up, encoding and other steps.\n"
    )
    print_table(["Job", "without us", "auto", "always", "decoding", "our calls", "the rest"], rows)


if __name__ == "__main__":
    main()
