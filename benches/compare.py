"""Times single calls on a fresh image: the host's own code, ours, and the fastest of the peers that are installed.

It checks our pixels and the device that each contender used.

The host's call and ours are each made in a process that makes only that call, as a command does. So the time includes
faulting in the result's pages, loading our kernel and looking up its verdict. The image has been pushed out of the
processor's caches, the policy's limits on memory are lifted, and a GPU is reached through a ready server. Times are
medians, except that the host runs only once where it takes over 0.3 s.

The peers are OpenCV, on the CPU and on the GPU, libvips, and NPP. They run in a warm process, and a GPU's times include
the copies to it and back. Their image is pushed out of the caches too, except NPP's, which has four channels. They do
other work: they compute in floats, and their unsharp mask has no threshold.
"""

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import further
import npp
from calls import Call
from rig import (
    BUILTIN,
    HOSTS,
    PRELOAD,
    ROOT,
    compile_with_host,
    describe,
    devices_in,
    figures,
    forget_settings,
    magick,
    ms,
    own_folder,
    own_server,
    print_table,
    run,
    samples,
)
from timing import Contender, in_turns

WORKS = {**samples(), **further.WORKS}
TYPICAL = (
    "blur blur-wide unsharp resize thumbnail scale auto-orient rotate median-3 dilate to-lab level composite hald-clut"
)
PEERS = {"OpenCV": "opencv", "OpenCV on OpenCL": "opencv-opencl", "libvips": "libvips"}

BY_DEFAULT = {**PRELOAD, "MAGICK_ACCEL_LOG": "1"}
# The host is timed only once for a call that takes it longer than this.
SLOW_MS = 300

Variables = Mapping[str, str]


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).expanduser().resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--host", default="im6", help="a folder in build/hosts")
    add("--device", help="adds a column for this value of MAGICK_ACCEL_DEVICE, such as gpu or pocl")
    add("--works", nargs="+", choices=WORKS, default=TYPICAL.split(), metavar="WORK", help=" ".join(WORKS))
    add("--size", default="4000x3000")
    add("--layout", choices=["rgb", "rgba"], default="rgb")
    add("--repeats", type=int, default=3)
    add("--source", type=path, help="an image to work on, with no peers; `profile` needs one with an ICC profile")
    add("--fractions", action="store_true", help="give the samples fractions, as a resize does")
    add("--program", type=path, help="host.c as built elsewhere, for a host that has no headers here")
    add("--opencl-host", type=path, help="a further peer: a host folder for this ImageMagick with --enable-opencl")
    add("--baseline", type=path, help="adds a column for another build's preload library")
    add("--alone", action="store_true", help="leave out the peers")
    return parser.parse_args()


def lift_policy() -> None:
    """Debian's policy would put some results in files."""
    limits = "".join(f'<policy domain="resource" name="{name}" value="8GiB"/>' for name in ["memory", "map", "area"])
    Path("policy.xml").write_text(f"<policymap>{limits}</policymap>")
    os.environ["MAGICK_CONFIGURE_PATH"] = str(Path.cwd())


def served_by(convert: Path, wanted: str) -> tuple[str, Variables]:
    """The name of an OpenCL device, and the variables that send a call to it through the server."""
    env = {**BY_DEFAULT, "MAGICK_ACCEL": "always", "MAGICK_ACCEL_DEVICE": wanted, "MAGICK_ACCEL_SERVER": "auto"}
    log = run([convert, "xc:red", "-blur", "0x1", "null:"], env).stderr
    if " via server " not in log:
        sys.exit(f"the server does not have the device {wanted}:\n{log}")
    return devices_in(log).pop().removesuffix(" via server"), env


def kind_of(wanted: str) -> str:
    """How the peers are told to use the OpenCL device that we were told to."""
    return "CPU" if wanted == "pocl" else "GPU"


def time_peers(options: argparse.Namespace, device: str | None) -> dict[str, dict[str, float]]:
    """Each peer's milliseconds for each work. One that uses OpenCL or CUDA counts only if it ran on our device."""
    size = options.size.split("x")
    env = {"OPENCV_OPENCL_RUNTIME": "libOpenCL.so.1", "OPENCV_OPENCL_DEVICE": f":{kind_of(options.device)}:"}
    found = {}
    for name, peer in PEERS.items():
        if device or not peer.endswith("opencl"):
            arguments = [peer, *size, len(options.layout), options.repeats, *options.works]
            output = run([sys.executable, ROOT / "benches/peers.py", *arguments], env).stdout
            if output.partition("\n")[0] in ("the CPU", device):
                found[name] = figures(output)
    if device and (times := npp.times(size, device)):
        found["NPP"] = {name.removeprefix("host-"): time for name, time in times.items() if name.startswith("host-")}
    return found


def time_module(call: Call, host: Path, device: str, kind: str) -> dict[str, float]:
    """ImageMagick's own OpenCL module, with its driver warm, if it runs this call on the device."""
    use = call._replace(program=compile_with_host("host.c", host)).time({"MAGICK_OCL_DEVICE": kind}, repeats=3)
    return {"ImageMagick on OpenCL": use.ms} if devices_in(use.log) == {device} else {}


def time_call(call: Call, columns: Mapping[str, Variables], rounds: int) -> list[str]:
    """The host's cell, and one for each of our columns."""
    host = call.save({})
    contenders = {"host": Contender(functools.partial(call.time, {}))} if host.ms < SLOW_MS else {}
    for name, env in columns.items():
        # This also makes the self-check, and compiles a driver's kernels.
        log = call.check({**env, "MAGICK_ACCEL": "always"})
        # Plain work stays on the built-in device, whichever is named.
        if "MAGICK_ACCEL_DEVICE" not in env or devices_in(log) != {BUILTIN}:
            contenders[name] = Contender(functools.partial(call.time, env))
    uses = in_turns(rounds, contenders)
    theirs = uses.get("host", host).ms

    def cell(name: str) -> str:
        if name not in uses:
            return "-"
        if "declined" in uses[name].log:
            return "left to the host"
        if ("MAGICK_ACCEL_DEVICE" in columns[name]) != (" via server " in uses[name].log):
            sys.exit(f"{call.work.name} went another way:\n{uses[name].log}")
        return f"{ms(uses[name].ms)} ({theirs / uses[name].ms:.1f}×)"

    return [ms(theirs), *map(cell, columns)]


def compare(options: argparse.Namespace, convert: Path, program: Path) -> None:
    columns: dict[str, Variables] = {"Ours, by default": BY_DEFAULT}
    if options.baseline:
        columns["Baseline"] = {**BY_DEFAULT, "LD_PRELOAD": str(options.baseline)}
    device = None
    if options.device:
        device, served = served_by(convert, options.device)
        columns[f"Ours, on {'the GPU' if options.device == 'gpu' else options.device}"] = served
    peers = {} if options.alone or options.source else time_peers(options, device)
    subject = options.source.name if options.source else f"{options.size} {options.layout.upper()}"
    print(f"{describe(convert)}; {device or 'no driver'}; {subject}; peers: {'; '.join(peers) or 'none'}\n")

    def rows() -> Iterator[list[str]]:
        for work in options.works:
            image = [*options.size.split("x"), options.source or options.layout]
            call = Call(program, image, WORKS[work], Path("reference.raw"))
            others = {name: times[work] for name, times in peers.items() if work in times}
            if options.opencl_host and device:
                others |= time_module(call, options.opencl_host, device, kind_of(options.device))
            fastest = min(others, key=others.__getitem__, default=None)
            peer = f"{ms(others[fastest])} ({fastest})" if fastest else "-"
            yield [f"`{call.work.options}`", *time_call(call, columns, options.repeats), peer]

    print_table(["Call, ms", "ImageMagick", *columns, "Fastest peer"], rows())


def main() -> None:
    options = parse_options()
    host = HOSTS / options.host
    program = options.program or compile_with_host("host.c", host)
    forget_settings()
    if options.fractions:
        os.environ["FRACTIONS"] = "1"
    with own_folder(), own_server() if options.device else contextlib.nullcontext():
        lift_policy()
        compare(options, magick(host), program)


if __name__ == "__main__":
    main()
