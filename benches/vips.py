"""Loads libvips as a shared library. As a program, it makes a thumbnail with it.

usage: vips.py JPEG SIDE QUALITY sharpen|plain time|peak

`time` makes one for each line of input, and prints the milliseconds. `peak` makes one, and prints the MiB by which
loading libvips and making it raised the peak above what Python alone holds.
"""

import ctypes
import ctypes.util
import os
import re
import sys
import time
from pathlib import Path


def path() -> str | None:
    return os.environ.get("LIBVIPS") or ctypes.util.find_library("vips")


def load() -> ctypes.CDLL:
    """With its cache of results off, so that each call does its work."""
    library = ctypes.CDLL(path())
    library.vips_init(b"peers")
    library.vips_cache_set_max(0)
    return library


def thumbnail(library: ctypes.CDLL, file: str, side: int, quality: int, sharpens: bool) -> float:
    """The milliseconds to read a JPEG, turn it upright, fit it into a square and write it."""
    start, small, sharp = time.perf_counter(), ctypes.c_void_p(), ctypes.c_void_p()
    if (
        library.vips_thumbnail(file.encode(), ctypes.byref(small), side, None)
        or (library.vips_sharpen if sharpens else library.vips_copy)(small, ctypes.byref(sharp), None)
        or library.vips_jpegsave(sharp, b"libvips.jpg", b"Q", quality, None)
    ):
        sys.exit("libvips failed")
    return (time.perf_counter() - start) * 1e3


def own_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main() -> None:
    file, side, quality, finish, wanted = sys.argv[1:]
    job = (file, int(side), int(quality), finish == "sharpen")
    interpreter, library = own_mib("VmRSS"), load()
    if wanted == "peak":
        thumbnail(library, *job)
        print(own_mib("VmHWM") - interpreter)
    else:
        for _ in sys.stdin:
            print(thumbnail(library, *job), flush=True)


if __name__ == "__main__":
    main()
