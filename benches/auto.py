#!/usr/bin/env python3
"""Times whole commands with MAGICK_ACCEL=auto against the plain host and against `always`.

With a warm cache, auto must be at most 5% (or 3 ms) slower than the plain host, and within 25% of
the better of the two choices. The exit status is 1 if a case misses either, or was not reached.
The host's policy must let the largest image stay in memory.
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from further import COPIES
from rig import known_to, samples

SAMPLES = samples() | COPIES
SIZES = ["64x64", "256x256", "640x480", "1024x768", "2048x1536", "4000x3000", "6000x4000"]

SLOWER_SHARE, SLOWER_SECONDS, FROM_BEST_SHARE = 0.05, 0.003, 0.25

# A choice that takes this many times as long as auto has lost, and is stopped.
HOPELESS = 1.5


@dataclass
class Case:
    """Each mode's shortest time in seconds. That of a stopped mode is a lower bound."""

    operation: str
    size: str
    seconds: dict[str, float] = field(default_factory=dict)
    stopped: set[str] = field(default_factory=set)
    on_device: bool = False

    def over(self, *modes: str) -> float:
        """How much slower auto is than the best of `modes`, as a share of that."""
        return self.seconds["auto"] / min(self.seconds[mode] for mode in modes) - 1

    def allowance_used(self, share: float, *modes: str) -> float:
        best = min(self.seconds[mode] for mode in modes)
        return (self.seconds["auto"] - best) / max(share * best, SLOWER_SECONDS)

    def against_plain(self) -> float:
        return self.allowance_used(SLOWER_SHARE, "plain")

    def against_best(self) -> float:
        return self.allowance_used(FROM_BEST_SHARE, "plain", "always")

    def misses(self) -> bool:
        return max(self.against_plain(), self.against_best()) > 1

    def __str__(self) -> str:
        def cell(mode: str) -> str:
            return f"{'>' if mode in self.stopped else ''}{self.seconds[mode] * 1e3:.1f}".rjust(10)

        return (
            f"{self.operation:17}{self.size:>10}{cell('plain')}{cell('always')}{cell('auto')}"
            f"{'device' if self.on_device else 'host':>8}{self.over('plain'):+10.1%}"
            f"{self.over('plain', 'always'):+10.1%}{'  MISS' if self.misses() else ''}"
        )


HEADING = (
    f"{'operation':17}{'size':>10}{'plain ms':>10}{'always':>10}{'auto':>10}{'chose':>8}{'vs plain':>10}{'vs best':>10}"
)


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
        self.preloaded = self.plain | {
            "LD_PRELOAD": str(options.library.resolve()),
            "MAGICK_ACCEL_CACHE": str(options.cache or folder / "cache"),
            "MAGICK_ACCEL_LOG": "1",
            "MAGICK_ACCEL_SERVER": "off",
        }

    def image(self, size: str) -> Path:
        """An 8-bit file with no compression, so that decoding hides as little as possible."""
        path = self.folder / f"{size}.pam"
        if not path.exists():
            alpha = "-alpha set -channel A -evaluate Set 80% +channel" if self.options.alpha else "-alpha off"
            recipe = f"-seed 1 -size 500x400 plasma:fractal {alpha} -sample {size}! -depth 8"
            subprocess.run([self.options.host, *recipe.split(), path], env=self.plain, check=True)
        return path

    def run(self, operation: str, size: str, mode: str, limit: float = 3600) -> tuple[float, str | None]:
        """Returns the seconds and the log, or no log if the command was stopped at `limit`."""
        command = [self.options.host, str(self.image(size)), *SAMPLES[operation].options.split(), "null:"]
        env = self.plain if mode == "plain" else self.preloaded | {"MAGICK_ACCEL": mode}
        start = time.perf_counter()
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
            # A timeout in `communicate` would poll, and blur the shortest times.
            timer = threading.Timer(limit, process.kill)
            timer.start()
            log = process.communicate()[1]
            seconds = time.perf_counter() - start
            timer.cancel()
        if process.returncode != 0 and seconds >= limit:
            return limit, None
        if process.returncode != 0 or (mode == "always" and " ran on " not in log and operation not in COPIES):
            sys.exit(f"{' '.join(command)} ({mode}) failed, or did not use the device:\n{log}")
        return seconds, log

    def warm(self) -> str:
        """Makes the self-checks, and names the device."""
        self.image("256x256")
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            list(pool.map(lambda name: self.run(name, "256x256", "always"), self.options.operations))
        return (self.run("blur", "256x256", "always")[1] or "").split(" ran on ")[1].split(" (")[0]

    def round(self, case: Case) -> None:
        for mode in ["auto", "plain", "always"]:
            if mode in case.stopped and case.seconds[mode] >= case.seconds["auto"]:
                continue
            limit = 3600 if mode == "auto" else HOPELESS * case.seconds["auto"] + 0.02
            seconds, log = self.run(case.operation, case.size, mode, limit)
            if mode in case.stopped:
                case.stopped.remove(mode)
                del case.seconds[mode]
            if log is None and mode not in case.seconds:
                case.stopped.add(mode)
            if mode == "auto" and case.on_device != (" ran on " in (log or "")):
                # It has changed its mind, and is judged by what it will go on choosing.
                case.on_device = not case.on_device
                case.seconds.pop(mode, None)
            case.seconds[mode] = min(seconds, case.seconds.get(mode, math.inf))

    def measure(self, operation: str, size: str) -> Case:
        """Repeats short cases, and those that seem to miss, since noise only ever adds time.

        A repeat also has the benefit of what auto learnt of the host's speed, as a warm cache would.
        """
        case = Case(operation, size)
        self.image(size)
        start = time.monotonic()
        for _ in range(self.options.rounds):
            self.round(case)
            if not case.misses() and time.monotonic() - start > 0.2:
                break
        return case


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).parent.parent / "target/release/libmagick_accel_preload.so"
    add = parser.add_argument
    add("--host", default=shutil.which("magick") or "convert", help="a magick or convert command")
    add("--library", type=Path, default=built, help="the preload library")
    add("--sizes", nargs="+", default=SIZES, metavar="WxH")
    add("--operations", nargs="+", choices=SAMPLES, metavar="NAME")
    add("--alpha", action="store_true", help="use RGBA images rather than RGB")
    add("--cache", type=Path, help="the cache folder (default: a new one)")
    add("--rounds", type=int, default=7, help="the most times that a case is run")
    add("--seconds", type=float, default=math.inf, help="start no case after this long")
    options = parser.parse_args()
    options.operations = options.operations or known_to(options.host, SAMPLES)
    return options


def main() -> int:
    options = parse_options()
    deadline = time.monotonic() + options.seconds
    wanted = [(operation, size) for size in options.sizes for operation in options.operations]
    cases: list[Case] = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        print(f"{options.host} on {bench.warm()}, {os.cpu_count()} cores\n\n{HEADING}")
        for operation, size in wanted:
            if time.monotonic() > deadline:
                break
            cases.append(bench.measure(operation, size))
            print(cases[-1], flush=True)
    for title, key in [("the plain host", Case.against_plain), ("the better choice", Case.against_best)]:
        print(f"\nWorst against {title}:", *sorted(cases, key=key, reverse=True)[:5], sep="\n")
    misses = sum(case.misses() for case in cases)
    print(f"\n{len(cases)} of {len(wanted)} cases were measured, and {misses} miss.")
    return int(misses > 0 or len(cases) < len(wanted))


if __name__ == "__main__":
    sys.exit(main())
