"""Times the thumbnail programs of tests/clients. They use the system's ImageMagick, whichever host is chosen."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rig import ROOT, Command, ms, print_table, run
from ways import ALONE, Setting, peaks, race

CLIENTS = ROOT / "tests/clients"
RAN = [f"{name} ran on " for name in ("jpeg-read", "resize", "unsharp", "jpeg-write")]


def compile_cpp() -> Path:
    program = Path("thumbnail").resolve()
    # ImageMagick's own headers do not pass these warnings.
    flags = run(["pkg-config", "--cflags", "--libs", "Magick++-6.Q16"]).stdout.replace("-I/", "-isystem /")
    run(["c++", "-O2", "-Wall", "-Wextra", "-Werror", CLIENTS / "thumbnail.cpp", *shlex.split(flags), "-o", program])
    return program


def time_table(setting: Setting) -> None:
    ours = setting.ways.on_all_cores
    programs: dict[str, Command] = {
        "Ruby, MiniMagick": ["ruby", CLIENTS / "thumbnail_mini_magick.rb"],
        "Ruby, RMagick": ["ruby", CLIENTS / "thumbnail_rmagick.rb"],
        "PerlMagick": ["perl", CLIENTS / "thumbnail.pl"],
        "Magick++": [compile_cpp()],
    }

    def rows() -> Iterator[list[str]]:
        for name, program in programs.items():
            uses = race(setting.rounds, ours, [*program, "photo.jpg"], "out.jpg", RAN)
            times = (f"{ms(uses[way].ms)} ({way.gain(uses):.2f}×)" for way in ours)
            yield [name, ms(uses[ALONE].ms), *times, peaks(uses, ours[0])]

    print_table(["A thumbnail, ms", "Alone", *(way.name for way in ours), "Peak MiB"], rows())
