"""Times one call through a real ImageMagick, in a process of its own: the Python side of host.c."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rig import Command, Sample, run
from timing import Use


class Call(NamedTuple):
    program: Path
    # The width, the height, and the layout or a file.
    image: Command
    work: Sample
    # The file that holds the host's own result.
    reference: Path

    def perform(self, mode: str, env: Mapping[str, str], repeats: int = 1) -> tuple[Use, list[float]]:
        done = run([self.program, *self.image, repeats, mode, self.reference, self.work.kind, self.work.options], env)
        time, *errors = map(float, done.stdout.split())
        return Use(time, log=done.stderr), errors

    def time(self, env: Mapping[str, str], repeats: int = 1) -> Use:
        return self.perform("time", env, repeats)[0]

    def save(self, env: Mapping[str, str]) -> Use:
        return self.perform("save", env)[0]

    def check(self, env: Mapping[str, str]) -> str:
        """Ends the benchmark unless we run the call, and keep the pixel promise. Returns the log."""
        use, (identical, worst) = self.perform("check", env)
        if " ran on " not in use.log or "declined" in use.log:
            sys.exit(f"we did not run {self.work.name}:\n{use.log}")
        # Noise has the host's distribution, not its pixels.
        if self.work.name != "noise" and (identical < 0.9999 or worst > 1):
            sys.exit(f"{self.work.name} is wrong: {identical:.4%} identical, {worst} steps at worst")
        return use.log
