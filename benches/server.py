"""Measures the server and the pixel caches, each beside its baseline."""

import argparse
import contextlib
import functools
import os
import shlex
import statistics
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from calls import Call
from rig import (
    ACCEL,
    ALWAYS,
    HOSTS,
    PHOTO,
    PRELOAD,
    Command,
    compile_with_host,
    magick,
    make_ready,
    ms,
    own_folder,
    own_server,
    print_table,
    run,
    samples,
    status,
)
from timing import Contender, in_turns, measure

IN_PROCESS = {**ALWAYS, "MAGICK_ACCEL_DEVICE": "opencl"}
SERVED = {**IN_PROCESS, "MAGICK_ACCEL_SERVER": "auto"}


def pages(options: argparse.Namespace) -> None:
    rows, on = [], {**PRELOAD, "MAGICK_ACCEL_SERVER": "auto"}
    off = {**on, "MAGICK_ACCEL_PAGES": "off"}
    for name, job, repeats in [
        ("reading 12 megapixels", "photo.jpg null:", options.repeats),
        ("64×64 blur", "-size 64x64 gradient: -blur 0x2 null:", 10 * options.repeats),
    ]:
        plain: Command = [magick(options.host), *shlex.split(job)]
        runs = [(plain, {}), (plain, off), (plain, on), ([ACCEL, "run", *plain], {})]
        uses = in_turns(repeats, {i: Contender(functools.partial(measure, *one)) for i, one in enumerate(runs)})
        rows.append([name, *(f"{ms(one.ms)}, {one.faults:.0f}, {one.peak_mib:.0f}" for one in uses.values())])
    print_table(
        ["ms, page faults, peak MiB", "Without us", "`MAGICK_ACCEL_PAGES=off`", "Preloaded", "Under `run`"], rows
    )


def calls(options: argparse.Namespace) -> None:
    program, rows = compile_with_host("host.c", options.host), []

    def call(work: str, repeats: int, env: Mapping[str, str]) -> float:
        use = Call(program, [*options.size.split("x"), "rgba"], samples()[work], Path("unused")).time(env, repeats)
        if " ran on " not in use.log or (" via server " in use.log) != (env is SERVED):
            sys.exit(f"{work} went another way:\n{use.log}")
        return use.ms

    for work in ["blur", "resize", "function"]:
        warm, series = call(work, 11, IN_PROCESS), call(work, 11, SERVED)
        fresh = statistics.median(call(work, 1, SERVED) for _ in range(options.repeats))
        rows.append([work, *map(ms, [warm, series, fresh, 1.3 * warm + 5])])
    print_table(["One call, ms", "Warm, in the process", "Warm, served", "Fresh process, served", "Goal"], rows)


def processes_with_a_driver() -> set[str]:
    found = set()
    for maps in Path("/proc").glob("[0-9]*/maps"):
        with contextlib.suppress(OSError):
            if "libOpenCL" in maps.read_text():
                found.add(maps.parent.name)
    return found


def crowd(options: argparse.Namespace) -> None:
    job: Command = [magick(options.host), "photo.jpg", "-blur", "0x4"]

    def one(prefix: Command, i: int) -> str:
        return run([*prefix, *job, f"{i}.jpg"], {"MAGICK_ACCEL_LOG": "1"}).stderr

    def batch(prefix: Command, at_once: int, watch: bool = False) -> list[str]:
        start, drivers = time.perf_counter(), set()
        with ThreadPoolExecutor(at_once) as pool:
            logs = [pool.submit(one, prefix, i) for i in range(options.commands)]
            while watch and not all(log.done() for log in logs):
                drivers |= processes_with_a_driver()
        served = sum(" via server " in log.result() for log in logs)
        return [str(at_once), f"{time.perf_counter() - start:.1f}", str(served), str(len(drivers)) if watch else "-"]

    if " ran on " not in make_ready([*job, "null:"]):
        sys.exit("the blur did not run")
    rows = [["without us", *batch([], 16)]]
    expected = Path("0.jpg").read_bytes()
    rows += [["with us", *batch([ACCEL, "run"], 16)], ["with us", *batch([ACCEL, "run"], options.commands, watch=True)]]
    if any(Path(f"{i}.jpg").read_bytes() != expected for i in range(options.commands)):
        sys.exit("a command gave another file")
    print_table([f"{options.commands} blurs", "At once", "Seconds", "Served", "Processes with a driver"], rows)


def churn(options: argparse.Namespace) -> None:
    program, rows = compile_with_host("clients.c", options.host), []
    server = Path(f"/proc/{status(r'process: ([0-9]+)')}")
    for count in [options.clients // 10, options.clients // 2, options.clients // 2]:
        run([program, count], SERVED)
        # By then the last clients' rings have been freed.
        time.sleep(4)
        counts = map(status, [r"(\d+) in all", r"(\d+) cancelled", r"(\d+) MiB resident"])
        rows.append([*map(str, counts), *(str(len(list((server / part).iterdir()))) for part in ["fd", "task"])])
    print_table(["Clients so far", "Killed in mid-call", "The server's MiB", "Descriptors", "Threads"], rows)


PARTS = {part.__name__: part for part in [pages, calls, crowd, churn]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--host", type=HOSTS.joinpath, default="im7", help="a folder in build/hosts")
    parser.add_argument("--photos", type=os.path.abspath, help="a folder with a photo.jpg to use")
    parser.add_argument("--repeats", type=int, default=11)
    parser.add_argument("--size", default="4000x3000", help="for calls")
    parser.add_argument("--commands", type=int, default=64, help="for crowd")
    parser.add_argument("--clients", type=int, default=10_000, help="for churn")
    options = parser.parse_args()
    with own_folder(), own_server():
        if options.photos:
            run(["cp", f"{options.photos}/photo.jpg", "."])
        else:
            run([magick(options.host), *shlex.split(PHOTO), "photo.jpg"])
        for part in options.parts:
            PARTS[part](options)
        print(run([ACCEL, "status"]).stdout)


if __name__ == "__main__":
    main()
