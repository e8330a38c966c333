"""What the benchmark scripts share: where things are, and running programs."""

import contextlib
import itertools
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
RELEASE = ROOT / "target/release"
ACCEL = RELEASE / "magick-accel"
HOSTS = ROOT / "build/hosts"
OUTPUT = ROOT / "build/bench"
CORES = len(os.sched_getaffinity(0))

PRELOAD = {"LD_PRELOAD": str(RELEASE / "libmagick_accel_preload.so"), "MAGICK_ACCEL_SERVER": "off"}
BUILTIN = "the built-in device"
ALWAYS = {**PRELOAD, "MAGICK_ACCEL": "always", "MAGICK_ACCEL_LOG": "1"}

# The arguments that make up a 12-megapixel photo.
PHOTO = "-seed 1 -size 1000x750 plasma:fractal -blur 0x1 -resize 4000x3000 -attenuate 0.2 +noise Gaussian -quality 90"

Command = Sequence[str | Path | int]


def run(command: Command, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command that must succeed, with `env` added to ours."""
    words = [str(word) for word in command]
    done = subprocess.run(words, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(words)} failed with {done.returncode}:\n{done.stderr[-2000:]}")
    return done


class Sample(NamedTuple):
    """A typical call of one operation, from its descriptor."""

    name: str
    kind: str
    options: str


def samples() -> dict[str, Sample]:
    lines = run([ACCEL, "list-samples"]).stdout.splitlines()
    return {sample.name: sample for sample in (Sample(*line.split("\t")) for line in lines)}


def known_to(convert: str | Path, names: Iterable[str]) -> list[str]:
    """Those of the samples' names that a host has an option for."""
    lists = run([convert, "-list", "command"]).stdout + run([convert, "-list", "colorspace"]).stdout
    needs = {"bilateral-blur": "-bilateral-blur", "to-oklab": "Oklab", "from-oklab": "Oklab"}
    return [name for name in names if needs.get(name, "") in lists]


def forget_settings() -> None:
    """Removes the caller's own settings from the environment, so that the defaults are measured."""
    for name in list(os.environ):
        if name.startswith("MAGICK_ACCEL") or name in ("MAGICK_THREAD_LIMIT", "MAGICK_OCL_DEVICE"):
            del os.environ[name]


def describe(convert: Path) -> str:
    """The host and the machine."""
    version = " ".join(run([convert, "-version"]).stdout.split()[1:4])
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{version}; {CORES} cores of {models[0] if models else os.uname().machine}"


@contextlib.contextmanager
def own_folder() -> Iterator[None]:
    """Moves into a temporary folder, where all later commands look for the server and keep their cache."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.update(XDG_RUNTIME_DIR=folder, MAGICK_ACCEL_SERVER="auto", MAGICK_ACCEL_CACHE=f"{folder}/cache")
        yield


@contextlib.contextmanager
def own_server() -> Iterator[None]:
    """Runs a server inside `own_folder`. `run` would start none without a GPU."""
    with subprocess.Popen([ACCEL, "serve"], stdout=subprocess.DEVNULL) as server:
        try:
            while subprocess.run([ACCEL, "status"], capture_output=True, check=False).returncode != 0:
                if server.poll() is not None:
                    sys.exit("the server did not start")
            yield
        finally:
            server.terminate()


def status(pattern: str) -> int:
    found = re.search(pattern, run([ACCEL, "status"]).stdout)
    return int(found[1]) if found else sys.exit(f"the server's status has no {pattern}")


def make_ready(command: Command, env: Mapping[str, str] | None = None) -> str:
    """Repeats a command until nothing in it waits for a server, a kernel or a self-check. Returns the last log."""
    env = {**os.environ, **(env or {})}

    def is_preparing() -> bool:
        told = subprocess.run([ACCEL, "status"], env=env, capture_output=True, text=True, check=False).stdout
        return re.search(r"[1-9]\d* being prepared", told) is not None

    for _ in range(12):
        log = run([ACCEL, "run", *command], {**env, "MAGICK_ACCEL_LOG": "1"}).stderr
        while is_preparing():
            time.sleep(0.05)
        if not re.search("getting ready|to make the self-check|compile kernels", log):
            break
    return log


def compile_c(source: str, name: str, flags: Command) -> Path:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    strict = ["-O2", "-Wall", "-Wextra", "-Werror"]
    run(["cc", *strict, ROOT / "benches" / source, "-o", OUTPUT / name, *flags, "-lm", "-pthread"])
    return OUTPUT / name


def compile_with_host(source: str, host: Path) -> Path:
    """Builds a program against a host's MagickCore and MagickWand."""
    flags = shlex.split((host / "cflags").read_text() + (host / "libs").read_text())
    flags += [flag.replace("MagickCore", "MagickWand") for flag in flags if flag.startswith("-lMagickCore")]
    return compile_c(source, f"{Path(source).stem}-{host.name}", flags)


def magick(host: Path) -> Path:
    """The convert command of a folder that scripts/add-host made."""
    return host / (host / "magick").readlink()


def devices_in(log: str) -> set[str]:
    return set(re.findall(r" ran on (.+?)(?: \(\d+x\d+,.*)?$", log, re.MULTILINE))


def figures(text: str) -> dict[str, float]:
    """Reads lines of a name and a number."""
    return {name: float(value) for name, value in re.findall(r"^(\S+) ([\d.]+)$", text, re.MULTILINE)}


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in itertools.chain([heading, ["---"] * len(heading)], rows):
        print("|" + "".join(f" {cell} |" if cell else " |" for cell in row), flush=True)
    print(flush=True)


def ms(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.{0 if value >= 100 else 1 if value >= 2 else 3}f}"
