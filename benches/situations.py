"""Times jobs that are not one large command on a quiet, warm machine."""

import contextlib
import functools
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import wordpress
from rig import PRELOAD, ms, print_table, run
from timing import Contender, Use, in_turns
from ways import ALONE, Setting, Way, new_user, race, require_in_log, require_same_files

THUMBNAIL = "photo.jpg -auto-orient -resize 1024x1024 -unsharp 0x1"
RESIZED = ["resize ran on "]

Uses = Mapping[Way | str, Use]


def race_runs(setting: Setting, rounds: int, once: Callable[[Way], Use], alone_every: int = ALONE.every) -> Uses:
    """Times `once` alone and in each way of ours, and compares the files that it leaves."""
    ours = setting.ways.on_all_cores
    contenders: dict[Way | str, Contender] = {ALONE: Contender(functools.partial(once, ALONE), alone_every)}
    for way in ours:
        contenders[way] = Contender(functools.partial(once, way))
    uses = in_turns(rounds, contenders)
    require_same_files(ours)
    return uses


def crowd(setting: Setting) -> Uses:
    command = setting.command(THUMBNAIL)

    def batch(way: Way) -> Use:
        start = time.perf_counter()
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda number: way.measure(command, f"{number}.jpg", RESIZED), range(64)))
        return Use((time.perf_counter() - start) * 1e3)

    for way in setting.ways.on_all_cores:
        way.make_ready(command, "0.jpg")
    return race_runs(setting, (setting.rounds + 1) // 2, batch, alone_every=3)


def upload(setting: Setting) -> Uses:
    """This uses PHP's own ImageMagick, whichever host is chosen."""
    ours = setting.ways.on_all_cores
    with contextlib.ExitStack() as stack:
        workers = {ALONE: stack.enter_context(wordpress.worker(ALONE.folder, os.environ))}
        for way in ours:
            env = {**os.environ, **way.env, "LD_PRELOAD": PRELOAD["LD_PRELOAD"]}
            workers[way] = stack.enter_context(wordpress.worker(way.folder, env))
        # A worker's first uploads load the coders, and make our self-checks.
        for way in [ALONE, *ours, *ours, *ours]:
            workers[way]()
        uses = race_runs(setting, setting.rounds, lambda way: Use(workers[way]()))
    for way in ours:
        require_in_log(way.folder.with_suffix(".log").read_text(), RESIZED, "the upload")
    return uses


def first(setting: Setting) -> Uses:
    def as_new_user(way: Way) -> Use:
        if way == ALONE:
            return way.measure(setting.command(THUMBNAIL), "first.jpg")
        with new_user(sees_drivers=way == setting.ways.with_drivers) as new:
            return new.measure(setting.command(THUMBNAIL), "first.jpg", RESIZED)

    return race_runs(setting, setting.rounds, as_new_user)


def tiny(setting: Setting) -> Uses:
    """This is too small to gain, so the log must show that we were asked, and declined."""
    run(setting.command("small.jpg -resize 64x64! -strip icon.jpg"))
    command, ours = setting.command("icon.jpg -resize 50% -unsharp 0x1"), setting.ways.on_all_cores
    return race(40 * setting.rounds, ours, command, "tiny.jpg", ["resize declined"])


PARTS = {
    "crowd": ("64 commands, 16 at once", crowd),
    "upload": ("WordPress's seven sizes in one php-fpm worker", upload),
    "first": ("A user's first command", first),
    "tiny": ("A command on 64×64 pixels", tiny),
}


def time_table(setting: Setting, parts: Sequence[str]) -> None:
    if "upload" in parts and wordpress.find_fpm() is None:
        print("The upload is left out: it needs php, php-fpm and cgi-fcgi.\n")
        parts = [part for part in parts if part != "upload"]
    ours = setting.ways.on_all_cores

    def rows() -> Iterator[list[str]]:
        for name, time_it in (PARTS[part] for part in parts):
            uses = time_it(setting)
            yield [name, ms(uses[ALONE].ms), *(f"{ms(uses[way].ms)} ({way.gain(uses):.2f}×)" for way in ours)]

    if parts:
        print_table(["Job, ms", "Alone", *(way.name for way in ours)], rows())
