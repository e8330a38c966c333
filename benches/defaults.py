"""Measures what default settings give and cost: each call beside PoCL, whole jobs, the first command, and memory.

With --before, another build is measured in turns with this one. docs/performance.md has the method.
"""

import argparse
import contextlib
import filecmp
import os
import re
import shlex
import statistics
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import inputs
import wordpress
from rig import (
    ALWAYS,
    BUILTIN,
    HOSTS,
    RELEASE,
    ROOT,
    Command,
    compile_with_host,
    devices_in,
    figures,
    known_to,
    magick,
    make_ready,
    ms,
    print_table,
    run,
    samples,
)

LIBRARY = "libmagick_accel_preload.so"
MIB = 1 << 10


class Use(NamedTuple):
    ms: float
    peak_kib: float


class Way(NamedTuple):
    """A way of running a command: what goes before it, and the variables that it gets."""

    name: str
    prefix: Command
    env: Mapping[str, str]

    def measure(self, command: Command) -> Use:
        words = [str(word) for word in [*self.prefix, *command]]
        start = time.perf_counter()
        quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
        _, status, usage = os.wait4(os.posix_spawnp(words[0], words, {**os.environ, **self.env}, file_actions=quiet), 0)
        if status != 0:
            sys.exit(f"{shlex.join(words)} failed")
        return Use((time.perf_counter() - start) * 1e3, usage.ru_maxrss)

    def log(self, command: Command) -> str:
        return run([*self.prefix, *command], {**self.env, "MAGICK_ACCEL_LOG": "1"}).stderr

    def make_ready(self, command: Command) -> str:
        return make_ready(command, Path(str(self.prefix[0])), self.env)

    def preload(self) -> dict[str, str]:
        """The variable that has a program load this way's library without `run`."""
        return {"LD_PRELOAD": str(Path(str(self.prefix[0])).with_name(LIBRARY))} if self.prefix else {}


PLAIN = Way("alone", [], {})


@contextlib.contextmanager
def accelerated(name: str, build: Path, hides_drivers: bool) -> Iterator[Way]:
    """`magick-accel run` from a build, for a user with a home folder and a server of their own."""
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "XDG_CACHE_HOME": home, "XDG_RUNTIME_DIR": home, "MAGICK_ACCEL_SERVER": "auto"}
        if hides_drivers:
            env |= {"OCL_ICD_VENDORS": home, "OCL_ICD_FILENAMES": ""}
        try:
            yield Way(name, [build / "magick-accel", "run"], env)
        finally:
            run([build / "magick-accel", "stop"], env)


@contextlib.contextmanager
def contenders(options: argparse.Namespace) -> Iterator[list[Way]]:
    """This build comes first, with no driver."""
    builds = [("now", RELEASE), *([("before", options.before)] if options.before else [])]
    with contextlib.ExitStack() as stack:
        hidden = [accelerated(name, build, True) for name, build in builds]
        shown = [accelerated(f"{name}, drivers", build, False) for name, build in builds if options.drivers]
        yield [stack.enter_context(way) for way in hidden + shown]


def in_turns(repeats: int, commands: Sequence[tuple[Way, Command]]) -> list[Use]:
    """The median time and the highest peak of each."""
    rounds = [[way.measure(command) for way, command in commands] for _ in range(repeats)]
    return [
        Use(statistics.median(use.ms for use in uses), max(use.peak_kib for use in uses))
        for uses in zip(*rounds, strict=True)
    ]


def calls(options: argparse.Namespace) -> None:
    """Each operation's sample call, warm, on the built-in device and on PoCL."""
    names = [name for name in known_to(options.convert, samples()) if not options.only or name in options.only]
    program = compile_with_host("host.c", HOSTS / options.host)
    on_pocl = {**ALWAYS, "MAGICK_ACCEL_DEVICE": "pocl", "LD_PRELOAD": str((options.before or RELEASE) / LIBRARY)}
    rows, known = [], samples()
    for name in names:
        command: Command = [program, 2048, 1536, options.layout, options.repeats, "1/1", "time", ".", *known[name]]
        rounds = [[run(command, env) for env in ({**ALWAYS, "MAGICK_ACCEL_DEVICE": "builtin"}, on_pocl)] for _ in "ab"]
        if devices_in(rounds[0][0].stderr) - {BUILTIN} or "declined" in rounds[0][0].stderr:
            sys.exit(f"{name} did not run on the built-in device:\n{rounds[0][0].stderr}")
        if devices_in(rounds[0][0].stderr):
            ours, theirs = (min(figures(done[way].stdout)[name] for done in rounds) for way in (0, 1))
            rows.append((name, ours, theirs))
    table = [[name, ms(ours), ms(theirs), f"{ours / theirs:.2f}"] for name, ours, theirs in rows]
    print_table(["Call, ms", "Built-in", "PoCL", "Ratio"], table)
    ratios = {name: ours / theirs for name, ours, theirs in rows}
    worst = max(ratios, key=lambda name: ratios[name])
    print(f"Geometric mean {statistics.geometric_mean(ratios.values()):.2f}; worst {worst}, {ratios[worst]:.2f}\n")


def recipes(options: argparse.Namespace) -> None:
    """Gains and peak memory. A star marks a peak over the host's plus 10%, and over the host's plus 16 MiB."""
    lines = (ROOT / "benches/recipes.tsv").read_text().splitlines()
    table = [line.split("\t") for line in lines if line.strip() and not line.startswith("#")]
    table.append(["modulate", "", "photo.jpg -modulate 100,130", "jpg"])
    has_webp = "WEBP" in run([options.convert, "-list", "format"]).stdout

    def rows(ways: list[Way]) -> Iterator[list[str]]:
        gains = []
        for name, _, arguments, wanted in (row for row in table if not options.only or row[0] in options.only):
            extension = "jpg" if wanted == "webp" and not has_webp else wanted
            job: Command = [options.convert, *shlex.split(arguments)]
            commands = [(way, [*job, f"{i}.{extension}"]) for i, way in enumerate([PLAIN, *ways])]
            logs = [way.make_ready(command) for way, command in commands[1:]]
            if BUILTIN not in devices_in(logs[0]):
                sys.exit(f"we ran no step of {name}:\n{logs[0]}")
            alone, *uses = in_turns(options.repeats, commands)
            if not all(filecmp.cmp(f"0.{extension}", f"{i + 1}.{extension}", False) for i in range(len(ways))):
                if not filecmp.cmp(f"0.{extension}", f"1.{extension}", False):
                    sys.exit(f"{name} gave another file")
                print(f"{name} gave another file with a driver, or in the other build")
            bound = max(1.1 * alone.peak_kib, alone.peak_kib + 16 * MIB)
            cells = [
                f"{alone.ms / use.ms:.2f}×{' served' * ('via server' in log)}, "
                f"{use.peak_kib / MIB:.0f}{'*' * (use.peak_kib > bound)}"
                for use, log in zip(uses, logs, strict=True)
            ]
            yield [name, f"{ms(alone.ms)} ms, {alone.peak_kib / MIB:.0f} MiB", *cells]
            gains += [[alone.ms / use.ms for use in uses]] * (name != "modulate")
        means = [f"{statistics.geometric_mean(column):.2f}×" for column in zip(*gains, strict=True)]
        yield ["Geometric mean of the recipes", "", *means]

    with contenders(options) as ways:
        print_table(["Job", "Alone", *(way.name for way in ways)], rows(ways))


def jpeg(options: argparse.Namespace) -> None:
    """Reading and writing alone, on one thread and on all. Debian's policy would put the largest image on disk."""
    limits = "".join(f'<policy domain="resource" name="{name}" value="8GiB"/>' for name in ["memory", "map", "area"])
    Path("roomy").mkdir()
    Path("roomy/policy.xml").write_text(f"<policymap>{limits}</policymap>")
    roomy = {"MAGICK_CONFIGURE_PATH": str(Path("roomy").resolve())}
    run([options.convert, *shlex.split("photo.jpg -interlace plane -quality 92 progressive.jpg")])
    tiling = "-size 12000x10000 tile:photo.jpg -sampling-factor 2x2 -quality 95 huge.jpg"
    run([options.convert, *shlex.split(tiling)], roomy)
    jobs = [
        "photo.jpg null:",
        "photo.jpg -quality 92 out.jpg",
        "progressive.jpg null:",
        "photo.jpg -interlace plane -quality 92 out.jpg",
        "huge.jpg null:",
        "huge.jpg -quality 92 out.jpg",
        "-limit memory 256MiB -limit map 512MiB huge.jpg null:",
    ]
    codec(options, jobs, codec_ran(".jpg", "jpeg"), roomy)


def png(options: argparse.Namespace) -> None:
    """The same for PNG. The files are compared, so they get no chunk with the time of day."""
    writes = ["small.jpg", "scan.png", "logo.png", "logo.png -quality 95", "small.jpg -define png:format=png8"]
    undated = [f"{job} -define png:exclude-chunks=date,time out.png" for job in writes]
    codec(options, [*undated, "scan.png null:", "logo.png null:"], codec_ran(".png", "png"), {})


def quantize(options: argparse.Namespace) -> None:
    """Jobs that choose colours. The two animations of small frames show how time and memory grow."""
    for frames in [20, 2000]:
        repeated = f"anim.gif -coalesce -resize 100x73! -colors 128 -duplicate {frames // 20 - 1},0-19 {frames}.gif"
        run([options.convert, *shlex.split(repeated)])
    jobs = [
        "small.jpg -colors 256 null:",
        "small.jpg +dither -colors 256 null:",
        "small.jpg -dither FloydSteinberg -colors 256 null:",
        "scan.png -monochrome out.pbm",
        "anim.gif -coalesce -thumbnail 320x180 out.gif",
        "anim.gif -coalesce -resize 50% -layers Optimize out.gif",
        *(f"{frames}.gif -coalesce -resize 80% -layers Optimize out.gif" for frames in [20, 2000]),
    ]
    codec(options, jobs, lambda _, log: "quantize ran" in log and "quantize declined" not in log, {})


def codec_ran(suffix: str, name: str) -> Callable[[str, str], bool]:
    """Makes a test of a job and its log: we must read or write each file with this suffix."""
    ran = re.compile(f"{name}-[a-z]+ ran on {BUILTIN}")
    return lambda job, log: len(ran.findall(log)) == job.count(suffix) and "leaves deflating" not in log


def codec(
    options: argparse.Namespace, jobs: Sequence[str], has_run: Callable[[str, str], bool], roomy: Mapping[str, str]
) -> None:
    """Times jobs whose logs must pass `has_run`. Huge images get the variables `roomy`."""

    def cell(way: Way, job: str, limit: str) -> str:
        words: Command = [options.convert, *shlex.split(f"{limit} {job}")]
        plainly, way = (it._replace(env={**it.env, **(roomy if "huge" in job else {})}) for it in (PLAIN, way))
        log = way.make_ready(words)
        if not has_run(job, log):
            sys.exit(f"we did not run each step of {job}:\n{log}")
        plain = [str(word).replace("out.", "plain.") for word in words]
        repeats = options.repeats * (1 if "huge" in job or "2000" in job else 5)
        alone, ours = in_turns(repeats, [(plainly, plain), (way, words)])
        if "out." in job and not filecmp.cmp(plain[-1], str(words[-1]), False):
            sys.exit(f"{job} gave another file")
        peaks = f"{alone.peak_kib / MIB:.0f} → {ours.peak_kib / MIB:.0f} MiB"
        return f"{ms(alone.ms)} → {ms(ours.ms)}, {alone.ms / ours.ms:.1f}×, {peaks}"

    with accelerated("", RELEASE, True) as way:
        rows = ([f"`{job}`", *(cell(way, job, limit) for limit in ["-limit thread 1", ""])] for job in jobs)
        print_table(["Command, ms", "One thread", "All cores"], rows)


def deflate(options: argparse.Namespace) -> None:
    """Our deflate alone, beside zlib, zlib-ng and libdeflate, on the filtered rows of the host's own files."""
    # Each job, with the level and zlib's number for the strategy that it leads to.
    jobs = {
        "small.jpg": (7, 1),
        "scan.png": (7, 1),
        "logo.png": (7, 1),
        "logo.png -resize 640x640 -depth 8 -quality 95": (9, 1),
        "small.jpg -colors 255": (7, 0),
        "small.jpg -quality 78": (7, 3),
    }
    for job, (level, strategy) in jobs.items():
        run([options.convert, *shlex.split(job), "rows.png"])
        file, stream = memoryview(Path("rows.png").read_bytes())[8:], bytearray()
        height = int.from_bytes(file[12:16])
        while file:
            length = int.from_bytes(file[:4])
            stream += file[8 : 8 + length] if bytes(file[4:8]) == b"IDAT" else b""
            file = file[12 + length :]
        row = Path("rows").write_bytes(zlib.decompress(stream)) // height
        print(job, run([RELEASE / "examples/peers", f"rows:{row}:{level}:{strategy}"]).stdout, sep="\n")


def first(options: argparse.Namespace) -> None:
    """The very first command of a user, and every command of one whose cache folder cannot be written."""
    job: Command = [options.convert, "photo.jpg", "-resize", "50%", "-unsharp", "0x1", "null:"]
    rounds = []
    for _ in range(options.repeats):
        with contenders(options) as ways:
            ways = [*ways, ways[0]._replace(name="now, no cache", env={**ways[0].env, "XDG_CACHE_HOME": "/dev/null"})]
            rounds.append([way.measure(job).ms for way in [PLAIN, *ways]])
    alone, *others = map(statistics.median, zip(*rounds, strict=True))
    with accelerated("", RELEASE, False) as way:
        log = way._replace(env={**way.env, "LD_DEBUG": "files"}).log(job)
    if log.count(f"ran on {BUILTIN}") < 2 or "libOpenCL" in log:
        sys.exit("the first command did not run on the built-in device alone")
    rows = [[way.name, ms(time), f"{alone / time:.2f}×"] for way, time in zip(ways, others, strict=True)]
    print_table(["First command", "ms", "Gain"], [["alone", ms(alone), ""], *rows])


def small(options: argparse.Namespace) -> None:
    """What we add to a command that is too small to gain, and to a child that has nothing to do with ImageMagick."""
    run([options.convert, "small.jpg", "-resize", "64x64!", "-strip", "icon.png"])
    job: Command = [options.convert, "icon.png", "-resize", "50%", "-unsharp", "0x1", "null:"]
    with contenders(options) as ways:
        preloaded = [Way(way.name, [], way.preload()) for way in ways]
        rows = []
        for name, command, others in [("64×64, by `run`", job, ways), ("`true`, preloaded", ["true"], preloaded)]:
            alone, *uses = in_turns(100 * options.repeats, [(way, command) for way in [PLAIN, *others]])
            rows.append([name, ms(alone.ms), *(f"{use.ms - alone.ms:+.2f}" for use in uses)])
    print_table(["Command, ms", "Alone", *(way.name for way in ways)], rows)


def idle(options: argparse.Namespace) -> None:
    """What a php-fpm worker holds two seconds after its uploads. This uses PHP's own ImageMagick."""
    rows = []
    with contenders(options) as ways:
        for number, way in enumerate([PLAIN, *ways]):
            folder = Path(f"worker-{number}").resolve()
            folder.mkdir()
            with wordpress.worker(
                folder, {**os.environ, **way.env, **way.preload(), "MAGICK_ACCEL_LOG": "1"}
            ) as upload:
                last = [upload() for _ in range(8)][-1]
                time.sleep(2)
                log = folder.with_suffix(".log").read_text()
                master = re.findall(r"fpm is running, pid (\d+)", log)[0]
                child = Path(f"/proc/{master}/task/{master}/children").read_text().split()[0]
                resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{child}/status").read_text())[0]
            if number == 1 and f"resize ran on {BUILTIN}" not in log:
                sys.exit("the built-in device did not take the upload")
            rows.append([way.name, ms(last), f"{int(resident) / MIB:.0f}"])
    print_table(["A php-fpm worker", "An upload, ms", "Idle, MiB"], rows)


PARTS = {part.__name__: part for part in [calls, recipes, jpeg, png, quantize, deflate, first, small, idle]}


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).expanduser().resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--host", default="im6", help="a folder in build/hosts")
    parser.add_argument("--inputs", type=path, help=f"a folder with real {', '.join(inputs.GENERATED)}")
    parser.add_argument("--before", type=path, help="a folder with another build's command and preload library")
    parser.add_argument("--drivers", action="store_true", help="also measure with the OpenCL drivers in sight")
    parser.add_argument("--layout", choices=["rgb", "rgba"], default="rgb", help="of the calls")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these calls or recipes")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    options.convert = magick(HOSTS / options.host)
    # PNG files hold the time at which they were written.
    os.environ["SOURCE_DATE_EPOCH"] = "1"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        inputs.provide(options.convert, options.inputs)
        for part in options.parts:
            PARTS[part](options)


if __name__ == "__main__":
    main()
