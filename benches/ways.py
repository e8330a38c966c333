"""The ways in which a whole job is run, with us and without, and the checks that each run has to pass."""

import contextlib
import filecmp
import functools
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rig import ACCEL, Command, make_ready, run
from timing import Contender, Use, in_turns, measure


@dataclass(frozen=True)
class Way:
    name: str
    env: Mapping[str, str] = field(compare=False)
    # For a way of ours, the plain one whose time and files it is compared with.
    rival: "Way | None" = None
    # It runs in the first of every so many rounds.
    every: int = 1

    @property
    def folder(self) -> Path:
        """Where its files go."""
        folder = Path(self.name.lower().replace(" ", "-")).resolve()
        folder.mkdir(exist_ok=True)
        return folder

    def measure(self, command: Command, output: str, says: Sequence[str] = (" ran on ",)) -> Use:
        """Times a command that ends in the file `output`. If it is ours, its log must have all of `says`."""
        whole = [*command, output if output == "null:" else self.folder / output]
        if self.rival is None:
            return measure(whole, self.env)
        use = measure([ACCEL, "run", *whole], self.env)
        require_in_log(use.log, says, shlex.join(map(str, whole)))
        return use

    def make_ready(self, command: Command, output: str) -> None:
        if self.rival is not None:
            make_ready([*command, output if output == "null:" else self.folder / output], self.env)

    def gain(self, uses: Mapping["Way | str", Use]) -> float:
        return uses[self.rival or self].ms / uses[self].ms


ONE_THREAD = {"MAGICK_THREAD_LIMIT": "1"}
ALONE = Way("Alone", {}, every=2)
ALONE_ON_ONE_THREAD = Way("Alone on one thread", ONE_THREAD, every=5)


@contextlib.contextmanager
def new_user(*, sees_drivers: bool) -> Iterator[Way]:
    """`magick-accel run` with default settings, for a user with an empty home folder and no server so far."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = {"HOME": home, "XDG_CACHE_HOME": home, "XDG_RUNTIME_DIR": home, "MAGICK_ACCEL_LOG": "1"}
        if not sees_drivers:
            env |= {"OCL_ICD_VENDORS": home, "OCL_ICD_FILENAMES": ""}
        try:
            yield Way("With drivers" if sees_drivers else "No driver", env, ALONE)
        finally:
            run([ACCEL, "stop"], env)


@dataclass(frozen=True)
class Ways:
    no_driver: Way
    with_drivers: Way | None

    @property
    def on_all_cores(self) -> list[Way]:
        return [self.no_driver, *filter(None, [self.with_drivers])]

    @property
    def one_thread(self) -> Way:
        env = {**self.no_driver.env, **ONE_THREAD}
        return replace(self.no_driver, name="One thread", env=env, rival=ALONE_ON_ONE_THREAD, every=2)


@dataclass(frozen=True)
class Setting:
    """What every part of a run is given."""

    convert: Path
    ways: Ways
    rounds: int

    def command(self, arguments: str) -> Command:
        return [self.convert, *shlex.split(arguments)]


def require_in_log(log: str, says: Sequence[str], job: str) -> None:
    for words in says:
        if words not in log:
            sys.exit(f"the log of {job} does not say '{words}':\n{log}")


def require_same_files(ours: Sequence[Way]) -> None:
    """Each way must have left the same files as its rival, byte for byte. All are then removed."""
    for way in ours:
        theirs = (way.rival or way).folder
        names = sorted({*os.listdir(theirs), *os.listdir(way.folder)})
        same, _, _ = filecmp.cmpfiles(theirs, way.folder, names, shallow=False)
        if not names or same != names:
            sys.exit(f"{way.name}: these files are not ImageMagick's: {set(names) - set(same) or 'none was written'}")
    for way in with_rivals(ours):
        shutil.rmtree(way.folder)


def with_rivals(ours: Iterable[Way]) -> list[Way]:
    return list(dict.fromkeys(way for one in ours for way in (one.rival, one) if way))


def race(
    rounds: int,
    ours: Sequence[Way],
    command: Command,
    output: str,
    says: Sequence[str] = (" ran on ",),
    peers: Mapping[str, Contender] | None = None,
) -> dict[Way | str, Use]:
    """Times a command in our ways, once they are ready, and in their rivals', and checks the logs and the files."""
    contenders: dict[Way | str, Contender] = {}
    for way in with_rivals(ours):
        way.make_ready(command, output)
        contenders[way] = Contender(functools.partial(way.measure, command, output, says), way.every)
    for name, peer in (peers or {}).items():
        contenders[name] = peer
    uses = in_turns(rounds, contenders)
    if output != "null:":
        require_same_files(ours)
    return uses


def peaks(uses: Mapping[Way | str, Use], way: Way) -> str:
    return f"{uses[ALONE].peak_mib:.0f} → {uses[way].peak_mib:.0f}"
