"""What counting for `magick-accel stats` costs, and how near its estimate of the time saved is to the clock."""

import functools
import json
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recipes import Recipe
from rig import ACCEL, CORES, print_table, run
from timing import Contender, in_turns, measure
from ways import ALONE, Setting, Way, require_same_files


def take_counts(way: Way) -> Any:
    """The total of `stats`, which then starts afresh."""
    total = json.loads(run([ACCEL, "stats", "--json"], way.env).stdout)["total"]
    run([ACCEL, "stats", "--reset"], way.env)
    return total


def cost(setting: Setting) -> None:
    """The tiny command, with no log. It takes many rounds, since the difference is far below the noise of one run."""
    way, rounds = setting.ways.no_driver, 400 * setting.rounds
    run(setting.command("small.jpg -resize 64x64! -strip icon.jpg"))
    command = [ACCEL, "run", *setting.command("icon.jpg -resize 50% -unsharp 0x1 tiny.jpg")]
    envs = {switch: {**way.env, "MAGICK_ACCEL_LOG": "0", "MAGICK_ACCEL_STATS": switch} for switch in ("off", "on")}
    take_counts(way)
    uses = in_turns(rounds, {name: Contender(functools.partial(measure, command, env)) for name, env in envs.items()})
    if (calls := take_counts(way)["declined"]) != 4 * rounds:
        sys.exit(f"{calls} calls were counted in {rounds} commands of four calls")
    row = [f"Median of {rounds}", f"{uses['off'].ms:.2f}", f"{uses['on'].ms:.2f}"]
    print_table(["A command on 64×64 pixels, ms", "Not counted", "Counted"], [row])


def estimate(setting: Setting, recipes: Sequence[Recipe]) -> None:
    """Each recipe runs once on each side. Under load, the seconds are those of all commands added up."""
    ours = setting.ways.no_driver

    def seconds(way: Way, recipe: Recipe, at_once: int) -> float:
        def once(number: int) -> float:
            return way.measure(setting.command(recipe.arguments), f"{number}.{recipe.extension}").ms / 1e3

        with ThreadPoolExecutor(at_once) as pool:
            return sum(pool.map(once, range(at_once)))

    def saved(recipe: Recipe, at_once: int) -> tuple[float, float]:
        """By the clock, and by the estimate."""
        ours.make_ready(setting.command(recipe.arguments), f"0.{recipe.extension}")
        take_counts(ours)
        by_clock = seconds(ALONE, recipe, at_once) - seconds(ours, recipe, at_once)
        require_same_files([ours])
        return by_clock, take_counts(ours)["estimated_seconds_saved"]

    def row(at_once: int) -> list[str]:
        pairs = [saved(recipe, at_once) for recipe in recipes]
        ratios = [estimated / by_clock for by_clock, estimated in pairs]
        spread = f"{min(ratios):.2f}, {statistics.median(ratios):.2f}, {max(ratios):.2f}"
        return [
            f"{len(recipes)} recipes, {at_once} at once",
            *(f"{sum(side):.1f}" for side in zip(*pairs, strict=True)),
            spread,
        ]

    heading = ["Seconds saved", "By the clock", "Estimated", "Estimate ÷ clock: least, median, most"]
    print_table(heading, map(row, [1, 2 * CORES]))
