"""Times OpenCV or libvips on the benchmark's work, host memory to host memory.

usage: peers.py opencv|opencv-opencl|libvips WIDTH HEIGHT CHANNELS

Prints the device, then a name and median milliseconds on each line, or nothing if the peer is not
installed. Neither weights by alpha, and both use float arithmetic, so they do less work than we do.
"""

import array
import ctypes
import ctypes.util
import importlib
import importlib.util
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

Works = dict[str, Callable[[], object]]

KERNEL = [
    [1, 2, 3, 4, 3, 2, 1],
    [2, 5, 6, 8, 6, 4, 2],
    [3, 6, 9, 12, 9, 7, 3],
    [2, 4, 6, 8, 5, 4, 2],
    [1, 2, 3, 4, 3, 2, 2],
]
# Each blur's sigma, and ImageMagick's number of taps for it.
BLURS = {"blur": (2, 17), "blur-wide": (10, 79), "gaussian-blur": (2, 15)}


def opencv(width: int, height: int, channels: int, *, opencl: bool) -> tuple[str, Works] | None:
    if importlib.util.find_spec("cv2") is None:
        return None
    cv2, numpy = importlib.import_module("cv2"), importlib.import_module("numpy")
    cv2.ocl.setUseOpenCL(opencl)
    if opencl and not cv2.ocl.useOpenCL():
        return None
    image = numpy.random.default_rng(1).random((height, width, channels), dtype="float32")
    kernel = numpy.array(KERNEL, dtype="float32") / numpy.sum(KERNEL)

    def work(function: Callable[..., Any], *arguments: object) -> Callable[[], object]:
        if opencl:
            return lambda: function(cv2.UMat(image), *arguments).get()
        return lambda: function(image, *arguments)

    works = {name: work(cv2.GaussianBlur, (taps, taps), sigma) for name, (sigma, taps) in BLURS.items()}
    works["convolve"] = work(cv2.filter2D, -1, kernel)
    return cv2.ocl.Device.getDefault().name() if opencl else "the CPU", works


def libvips(width: int, height: int, channels: int) -> tuple[str, Works] | None:
    path = os.environ.get("LIBVIPS") or ctypes.util.find_library("vips")
    if path is None:
        return None
    vips, libc, pointer, double = ctypes.CDLL(path), ctypes.CDLL(None), ctypes.c_void_p, ctypes.c_double
    for maker in (
        vips.vips_image_new_from_memory_copy,
        vips.vips_image_new_matrix_from_array,
        vips.vips_image_write_to_memory,
    ):
        maker.restype = pointer
    vips.vips_init(b"peers")
    vips.vips_cache_set_max(0)
    samples = array.array("f", [i * 7919 % 1000 / 1000 for i in range(width * channels)]) * height
    start, size, float_format = pointer(samples.buffer_info()[0]), ctypes.c_size_t(len(samples) * 4), 6
    image = pointer(vips.vips_image_new_from_memory_copy(start, size, width, height, channels, float_format))

    def matrix(rows: list[list[Any]]) -> ctypes.c_void_p:
        values = [value / sum(map(sum, rows)) for row in rows for value in row]
        table = (double * len(values))(*values)
        return pointer(vips.vips_image_new_matrix_from_array(len(rows[0]), len(rows), table, len(values)))

    def work(function: Callable[..., int], argument: object) -> Callable[[], object]:
        def once() -> None:
            result = pointer()
            if function(image, ctypes.byref(result), argument, None) != 0:
                sys.exit("libvips failed")
            libc.free(pointer(vips.vips_image_write_to_memory(result, None)))

        return once

    works = {"convolve": work(vips.vips_conv, matrix(KERNEL)), "resize": work(vips.vips_resize, double(0.25))}
    for name, (sigma, taps) in BLURS.items():
        bell = [math.exp(-((i - taps // 2) ** 2) / (2 * sigma**2)) for i in range(taps)]
        works[name] = work(vips.vips_convsep, matrix([bell]))
    return "the CPU", works


def main() -> None:
    peer, (width, height, channels) = sys.argv[1], map(int, sys.argv[2:])
    if peer == "libvips":
        found = libvips(width, height, channels)
    else:
        found = opencv(width, height, channels, opencl=peer == "opencv-opencl")
    if found is None:
        return
    print(found[0])
    for name, work in found[1].items():
        times = []
        for _ in range(6):
            start = time.perf_counter()
            result = work()
            times.append((time.perf_counter() - start) * 1e3)
            del result
        print(name, f"{statistics.median(times[1:]):.3f}")


if __name__ == "__main__":
    main()
