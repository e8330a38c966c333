"""Times a process, and times contenders in turns."""

import os
import shlex
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from rig import Command

Key = TypeVar("Key")


class Use(NamedTuple):
    """What a run took, and its standard error."""

    ms: float
    peak_mib: float = 0
    faults: float = 0
    log: str = ""


class Contender(NamedTuple):
    run: Callable[[], Use]
    # A slow contender runs only in the first of every so many rounds.
    every: int = 1


def measure(command: Command, env: Mapping[str, str]) -> Use:
    """Times a command that must succeed, from start to exit, with `env` added to ours.

    Linux counts a parent's peak in its child's. So the caller must stay small, and load no image library.
    """
    words = [str(word) for word in command]
    with open(os.memfd_create("log"), "r+", errors="replace") as errors:
        to_log = [(os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        variables = {**os.environ, **env}
        start = time.perf_counter()
        _, status, used = os.wait4(os.posix_spawnp(words[0], words, variables, file_actions=to_log), 0)
        elapsed = (time.perf_counter() - start) * 1e3
        errors.seek(0)
        log = errors.read()
    if status != 0:
        sys.exit(f"{shlex.join(words)} failed:\n{log[-2000:]}")
    return Use(elapsed, used.ru_maxrss / 1024, used.ru_minflt + used.ru_majflt, log)


def in_turns(rounds: int, contenders: Mapping[Key, Contender]) -> dict[Key, Use]:
    """Each contender's median time and faults, its highest peak, and its last log.

    They take turns, so that a busy machine slows all alike.
    """
    uses: dict[Key, list[Use]] = {key: [] for key in contenders}
    for number in range(rounds):
        for key, contender in contenders.items():
            if number % contender.every == 0:
                uses[key].append(contender.run())
    return {
        key: Use(
            statistics.median(use.ms for use in runs),
            max(use.peak_mib for use in runs),
            statistics.median(use.faults for use in runs),
            runs[-1].log,
        )
        for key, runs in uses.items()
    }
