"""Times whole calls through a real ImageMagick, beside its CPU code and whichever peers are installed.

Checks our pixels and which device each contender used, prints tables, and draws a chart in build/bench.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import chart
import further
from rig import (
    ALWAYS,
    BUILTIN,
    CORES,
    HOSTS,
    OUTPUT,
    RELEASE,
    ROOT,
    Command,
    Sample,
    compile_c,
    compile_with_host,
    devices_in,
    figures,
    known_to,
    magick,
    ms,
    print_table,
    run,
    samples,
    timed,
)

CHAIN = Sample("chain", "new-image", "-blur 10x3.5 ; -unsharp 2x2+1+0.05 ; -filter Lanczos -resize 640x480!")
USUAL_WORKS = {**samples(), CHAIN.name: CHAIN}
WORKS = {**USUAL_WORKS, **further.WORKS}
# These are also timed in fast precision, which is that of the peers.
FAST_WORKS = {"blur", "blur-wide", "gaussian-blur", "convolve"}

NPP_LIBRARIES = ["-lnppif", "-lnppig", "-lnppim", "-lnppidei", "-lnppc"]

Times = dict[str, float]


@dataclass
class Result:
    time: float
    devices: set[str]
    declined: bool
    identical: float = 1.0
    worst: float = 0.0


class Bench:
    def __init__(self, host: Path, size: Sequence[int], layout: str, reference: str) -> None:
        self.command: Command = [compile_with_host("host.c", host), *size, layout]
        self.reference = reference

    def measure(
        self, works: Sequence[str], mode: str, repeats: int, env: Mapping[str, str], calls: str = "1/1"
    ) -> dict[str, Result]:
        described = [field for work in works for field in WORKS[work]]
        done = run([*self.command, repeats, calls, mode, self.reference, *described], env)
        results = {}
        for line, log in zip(done.stdout.splitlines(), done.stderr.split("work ")[1:], strict=True):
            name, time, *errors = line.split()
            results[name] = Result(float(time), devices_in(log), "declined" in log, *map(float, errors))
        return results

    def ours(
        self, works: Sequence[str], device: str, precision: str = "exact", calls: str = "1/1", library: str = ""
    ) -> dict[str, Result]:
        env = {**ALWAYS, "MAGICK_ACCEL_PRECISION": precision, "LD_PRELOAD": library or ALWAYS["LD_PRELOAD"]}
        results = self.measure(works, "check", 11, env, calls)
        for work, result in results.items():
            if result.declined or result.devices not in ({device}, {BUILTIN}):
                sys.exit(f"{work} did not run on {device}")
            too_few = precision == "exact" and result.identical < 0.9999
            # Noise has the host's distribution, not its pixels.
            if work != "noise" and (too_few or result.worst > 1):
                sys.exit(f"{work} is wrong: {result.identical:.4%} identical, {result.worst} steps at worst")
        return results


def times(results: Mapping[str, Result]) -> Times:
    return {work: result.time for work, result in results.items()}


def find_device(host: Path) -> tuple[str, bool]:
    """The name of the device that we run on, and whether it is a GPU."""
    log = run([magick(host), "xc:red", "-blur", "0x1", "null:"], ALWAYS).stderr
    if not devices_in(log):
        sys.exit(f"no device: {log}")
    return devices_in(log).pop(), "gpu schedule" in log


def libraries(size: Sequence[int], layout: str, device: str, gpu: bool) -> dict[str, Times]:
    env = {"OPENCV_OPENCL_RUNTIME": "libOpenCL.so.1", "OPENCV_OPENCL_DEVICE": ":GPU:" if gpu else ":CPU:"}
    found = {}
    for name, peer in [("OpenCV CPU", "opencv"), ("OpenCV OpenCL", "opencv-opencl"), ("libvips", "libvips")]:
        output = run([sys.executable, ROOT / "benches/peers.py", peer, *size, len(layout)], env).stdout
        used = output.partition("\n")[0]
        print(f"{name}: {f'ran on {used}' if used else 'not available'}")
        if used in ("the CPU", device):
            found[name] = figures(output)
    return found


def module(bench: Bench, works: Sequence[str], device: str, gpu: bool) -> Times:
    results = bench.measure(works, "check", 3, {"MAGICK_OCL_DEVICE": "GPU" if gpu else "CPU"})
    ran = {work: result for work, result in results.items() if result.devices == {device}}
    errors = ", ".join(f"{work} {result.worst:.5g}" for work, result in ran.items())
    print(f"ImageMagick OpenCL: ran {len(ran)} of {len(works)} on {device}. Its largest errors, in steps: {errors}")
    return times(ran)


def beside_baseline(bench: Bench, works: Sequence[str], device: str, baseline: Path) -> None:
    """The two builds take turns, so that a change in the machine's speed reaches both."""
    rounds = [[times(bench.ours(works, device, library=each)) for each in (str(baseline), "")] for _ in range(3)]
    rows = []
    for work in works:
        theirs, ours = (min(turns[build][work] for turns in rounds) for build in (0, 1))
        rows.append([work, ms(theirs), ms(ours), f"{ours / theirs:.2f}"])
    print("\nBeside the baseline; ms, the least of three medians\n")
    print_table(["Work", "baseline", "ours", "ours / baseline"], rows)


def resident(size: Sequence[int], device: str) -> Times:
    """Compares kernels alone with NPP's, and returns what that measured."""
    link = [f"-I{ROOT}/include", f"-L{RELEASE}", f"-Wl,-rpath,{RELEASE}", "-lmagick_accel"]
    ours, npp = figures(run([compile_c("resident.c", "resident", link), *size]).stdout), {}
    if shutil.which("nvcc"):
        run(["nvcc", "-O2", "-std=c++17", ROOT / "benches/npp.cu", *NPP_LIBRARIES, "-o", OUTPUT / "npp"])
        output = run([OUTPUT / "npp", *size]).stdout
        npp = figures(output) if output.startswith(device) else {}
    print("\nImages already on the device, fast precision, no alpha weighting; ms for a call\n")
    print_table(["Work", "ours", "NPP"], [[work, ms(time), ms(npp.get(work))] for work, time in ours.items()])
    alone = [f"{work} {ms(time)}" for work, time in npp.items() if f"host-{work}" in npp]
    if alone:
        print("NPP's other kernels, ms (`cargo bench` has ours): " + ", ".join(alone))
    return npp


def one_shot(host: Path, gpu: bool) -> None:
    command: Command = [magick(host), "-size", "256x256", "xc:red", "-blur", "0x1", "null:"]
    startup: Command = [compile_c("startup.c", "startup", ["-ldl"]), "gpu" if gpu else "cpu"]
    rounds = [(timed(command, ALWAYS)[0], timed(command)[0], timed(startup)[0]) for _ in range(11)]
    ours, plain, driver = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(
        f"A small one-shot command: {ours:.0f} ms with us, {plain:.0f} without; the driver's own start-up: {driver:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="im7", help="a folder in build/hosts")
    parser.add_argument("--device", default="builtin", help="a value for MAGICK_ACCEL_DEVICE, such as gpu or pocl")
    parser.add_argument("--size", help="default: 4000x3000 on a GPU, 2048x1536 on a CPU")
    parser.add_argument("--layout", choices=["rgb", "rgba"], help="default: rgba on a GPU, rgb on a CPU")
    parser.add_argument("--works", nargs="+", choices=WORKS)
    parser.add_argument("--colour", action="store_true", help="every colourspace and operator, and the tone operations")
    parser.add_argument("--source", type=Path, help="an image to work on; `profile` needs one with an ICC profile")
    parser.add_argument("--fractions", action="store_true", help="give the samples fractions, as a resize does")
    parser.add_argument("--opencl-host", type=Path, help="a host folder for the same ImageMagick with --enable-opencl")
    parser.add_argument("--baseline", type=Path, help="another build's preload library, to time in turns with ours")
    parser.add_argument("--alone", action="store_true", help="leave out the peers and the side measurements")
    options = parser.parse_args()

    host = HOSTS / options.host
    works = options.works or known_to(magick(host), further.COLOUR if options.colour else USUAL_WORKS)
    os.environ["MAGICK_ACCEL_DEVICE"] = options.device
    if options.fractions:
        os.environ["FRACTIONS"] = "1"
    device, gpu = find_device(host)
    size = [int(side) for side in (options.size or ("4000x3000" if gpu else "2048x1536")).split("x")]
    layout = options.layout or ("rgba" if gpu else "rgb")
    version = " ".join(run([magick(host), "-version"]).stdout.split()[1:4])
    subject = options.source.name if options.source else f"{size[0]}x{size[1]} {layout.upper()}"
    title = f"{subject}, {version}, {device}, {CORES} cores"
    print(title, flush=True)

    with tempfile.TemporaryDirectory(dir=ROOT / "build") as reference:
        bench = Bench(host, size, str(options.source.resolve()) if options.source else layout, reference)
        # On a CPU device, credit the host with perfect scaling.
        theirs = bench.measure(works, "save", 1, {} if gpu else {"MAGICK_THREAD_LIMIT": "1"})
        series = {"magick-accel": times(bench.ours(works, device))}
        series["ImageMagick CPU"] = {work: time / (1 if gpu else CORES) for work, time in times(theirs).items()}
        sample = Path(reference, f"{works[0]}.raw").stat().st_size
        limits = figures(run([compile_c("copy.c", "copy", ["-fopenmp"]), sample]).stdout)
        if options.baseline:
            beside_baseline(bench, works, device, options.baseline.resolve())
        if not options.alone:
            fast = times(bench.ours([work for work in works if work in FAST_WORKS] or works[:1], device, "fast"))
            in_turn, together = (bench.ours(works[:1], device, calls=way)[works[0]].time for way in ("8/1", "8/8"))
            if options.opencl_host:
                series["ImageMagick OpenCL"] = module(
                    Bench(options.opencl_host, size, layout, reference), works, device, gpu
                )
            series |= libraries(size, layout, device, gpu)
            npp = resident(size, device)
            limits |= {name: time for name, time in npp.items() if name.startswith("bus")}
            if from_the_host := {work: npp[f"host-{work}"] for work in works if f"host-{work}" in npp}:
                series["NPP"] = from_the_host
            print("Fast precision, ms: " + ", ".join(f"{work} {ms(time)}" for work, time in fast.items()))
            print(f"Eight calls of {works[0]}, ms for each: {ms(in_turn)} on one thread, {ms(together)} on eight")
            if device != BUILTIN:
                one_shot(host, gpu)

    # A GPU needs the bus. Without a figure for that, and on a CPU device, the limit is a copy into fresh pages.
    floor, inward = limits.get("bus-both", limits["copy-fresh"]), limits.get("bus-up", limits["copy-used"])
    print("Limits for one image, ms: " + ", ".join(f"{name} {ms(time)}" for name, time in limits.items()))
    print(f"\nExact, host memory to host memory; ms. Host: {'all threads' if gpu else 'one thread, over the cores'}.")
    print("OpenCV, libvips and NPP neither weight by alpha nor use doubles, so they do less work.\n")
    rows = []
    for work, ours in series["magick-accel"].items():
        best = min(peer[work] for peer in list(series.values())[1:] if work in peer)
        least = {"resize": inward, "chain": 2 * floor + inward}.get(work, floor)
        ratios = [series["ImageMagick CPU"][work] / ours, best / ours, ours / least]
        rows.append([work, *(ms(peer.get(work)) for peer in series.values()), *(f"{ratio:.1f}" for ratio in ratios)])
    print_table(["Work", *series, "host / ours", "best other / ours", "ours / limit"], rows)
    (OUTPUT / f"{options.host}-{layout}.svg").write_text(chart.draw(title, series))


if __name__ == "__main__":
    main()
