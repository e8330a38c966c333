"""Times a table of recipes: command lines that real programs and people run."""

import json
import shlex
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import thumbnails
from rig import ACCEL, ms, print_table, run
from timing import Use
from ways import ALONE, Setting, Way, peaks, race

# Formats whose coders stay the host's.
HOST_CODERS = {".webp", ".avif", ".tif", ".tiff", ".gif"}


class Recipe(NamedTuple):
    name: str
    user: str
    arguments: str
    extension: str


Results = dict[str, Mapping[Way | str, Use]]


def read(file: Path, only: Collection[str] | None = None) -> list[Recipe]:
    lines = file.read_text().splitlines()
    table = [Recipe(*line.split("\t")) for line in lines if line.strip() and not line.startswith("#")]
    return [recipe for recipe in table if not only or recipe.name in only]


def share_of_host_coders(setting: Setting, arguments: str, output: str) -> str:
    """The part of our time that goes to those coders, by `magick-accel profile`, or nothing if the job uses none."""
    files = {"read": shlex.split(arguments), "write": [output]}
    steps = [step for step, names in files.items() if any(Path(name).suffix in HOST_CODERS for name in names)]
    if not steps:
        return ""
    profile = [ACCEL, "profile", "--json", "--output", "-", *setting.command(arguments), output]
    reports = [json.loads(run(profile, setting.ways.no_driver.env).stdout) for _ in range(min(setting.rounds, 3))]
    shares = [sum(row["seconds"] for row in it["rows"] if row["category"] in steps) / it["seconds"] for it in reports]
    return f"{statistics.median(shares):.0%}"


def summary(recipes: Sequence[Recipe], results: Results, ours: Sequence[Way]) -> Iterator[list[str]]:
    means = [statistics.geometric_mean(way.gain(uses) for uses in results.values()) for way in ours]
    yield [f"**Geometric mean of {len(results)}**", "", *(f"**{mean:.2f}×**" for mean in means), "", ""]
    if names := [recipe.name for recipe in recipes if recipe.extension != "webp"]:
        worst = [min((way.gain(results[name]), name) for name in names) for way in ours]
        yield ["Worst that writes no WebP", "", *(f"{gain:.2f}×, {name}" for gain, name in worst), "", ""]


def time_table(setting: Setting, recipes: Sequence[Recipe]) -> Results:
    """Prints each row as soon as it is known, and then libvips's table if it has a like job for some."""
    no_driver, *with_drivers = setting.ways.on_all_cores
    ours = [no_driver, setting.ways.one_thread, *with_drivers]
    has_webp = "WEBP" in run([setting.convert, "-list", "format"]).stdout
    results: Results = {}

    def rows() -> Iterator[list[str]]:
        for name, _, arguments, extension in recipes:
            output = f"{name}.{'jpg' if extension == 'webp' and not has_webp else extension}"
            with thumbnails.peers(name) as peers:
                results[name] = uses = race(setting.rounds, ours, setting.command(arguments), output, peers=peers)
            gains = [f"{way.gain(uses):.2f}×{' served' if ' via server ' in uses[way].log else ''}" for way in ours]
            coders = share_of_host_coders(setting, arguments, output)
            yield [name, ms(uses[ALONE].ms), *gains, peaks(uses, no_driver), coders]
        yield from summary(recipes, results, ours)

    print_table(["Job", "Alone, ms", *(way.name for way in ours), "Peak MiB", "Host's coders"], rows())
    if not has_webp and any(recipe.extension == "webp" for recipe in recipes):
        print("This ImageMagick has no WebP, so those jobs wrote JPEG.\n")
    thumbnails.report(results, no_driver)
    return results
