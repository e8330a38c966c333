"""Times NVIDIA's NPP. As a program, it sets the pixel API beside it, on images that are already on the device."""

import argparse
import shutil
import sys
from collections.abc import Sequence

from rig import OUTPUT, RELEASE, ROOT, compile_c, devices_in, figures, ms, print_table, run

LIBRARIES = ["-lnppif", "-lnppig", "-lnppim", "-lnppidei", "-lnppc"]


def times(size: Sequence[str], device: str) -> dict[str, float]:
    """What npp.cu prints, or nothing if there is no `nvcc` or NPP ran on another device."""
    if not shutil.which("nvcc"):
        return {}
    OUTPUT.mkdir(parents=True, exist_ok=True)
    run(["nvcc", "-O2", "-std=c++17", ROOT / "benches/npp.cu", *LIBRARIES, "-o", OUTPUT / "npp"])
    output = run([OUTPUT / "npp", *size]).stdout
    return figures(output) if output.startswith(device) else {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="4000x3000")
    size = parser.parse_args().size.split("x")
    link = [f"-I{ROOT}/include", f"-L{RELEASE}", f"-Wl,-rpath,{RELEASE}", "-lmagick_accel"]
    program = compile_c("resident.c", "resident", link)
    devices = devices_in(run([program, 64, 64], {"MAGICK_ACCEL_LOG": "1"}).stderr)
    device = min(devices, default=None) or sys.exit("no device ran the calls")
    ours, theirs = figures(run([program, *size]).stdout), times(size, device)
    print(f"{device}; fast precision, no alpha weighting\n")
    print_table(["Call, ms", "Ours", "NPP"], [[work, ms(time), ms(theirs.get(work))] for work, time in ours.items()])


if __name__ == "__main__":
    main()
