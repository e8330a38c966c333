"""Times OpenCV or libvips on the benchmark's work, host memory to host memory.

usage: peers.py opencv|opencv-opencl|libvips WIDTH HEIGHT CHANNELS REPEATS WORK...

Prints the device, then a name and median milliseconds on each line, or nothing if the peer is not
installed. Neither weights by alpha, and both use float arithmetic, so they do less work than we do. They rotate and
distort with a bicubic of 16 taps, where ImageMagick walks an ellipse of about 20.
"""

import array
import contextlib
import ctypes
import importlib
import importlib.util
import math
import mmap
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import vips as loader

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
# ImageMagick's taps for the sample of `-unsharp`, and the black point, range and gamma of that of `-level`.
UNSHARP_TAPS = 9
BLACK, RANGE, GAMMA = 0.02, 0.96, 1.05
# More than any processor's cache. host.c has the same.
EVICTING_BYTES = 512 << 20
ANGLE = 2.5
PERSPECTIVE = [[1.02, 0.03, -4], [0.01, 1.04, -3], [0.00001, 0.00002, 1]]


def turned(width: int, height: int) -> tuple[int, int]:
    """The size that holds all of an image once it is rotated."""
    sine, cosine = math.sin(math.radians(ANGLE)), math.cos(math.radians(ANGLE))
    return round(width * cosine + height * sine), round(width * sine + height * cosine)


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

    def resized(factor: float, method: int) -> Callable[[], object]:
        return work(cv2.resize, (round(width * factor), round(height * factor)), None, 0, 0, method)

    def disc(radius: float) -> object:
        across, down = numpy.ogrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
        return (across**2 + down**2 <= radius**2).astype("uint8")

    def local_threshold(source: object) -> object:
        return cv2.threshold(cv2.subtract(source, cv2.blur(source, (25, 25))), -0.08, 1, cv2.THRESH_BINARY)[1]

    def unsharp(source: object) -> object:
        return cv2.addWeighted(source, 2, cv2.GaussianBlur(source, (UNSHARP_TAPS, UNSHARP_TAPS), 1), -1, 0)

    def level(source: object) -> object:
        stretched = cv2.addWeighted(source, 1 / RANGE, source, 0, -BLACK / RANGE)
        return cv2.pow(stretched, 1 / GAMMA, stretched)

    turn, turned_size = cv2.getRotationMatrix2D((width / 2, height / 2), -ANGLE, 1), turned(width, height)
    works |= {
        "auto-orient": work(cv2.rotate, cv2.ROTATE_90_CLOCKWISE),
        "flip": work(cv2.flip, 0),
        "flop": work(cv2.flip, 1),
        "transpose": work(cv2.transpose),
        "rotate-180": work(cv2.rotate, cv2.ROTATE_180),
        "sample": resized(0.37, cv2.INTER_NEAREST),
        "sample-up": resized(1.25, cv2.INTER_NEAREST),
        "scale": resized(0.41, cv2.INTER_AREA),
        "thumbnail": resized(0.15, cv2.INTER_AREA),
        "rotate": work(cv2.warpAffine, turn, turned_size, None, cv2.INTER_CUBIC),
        "distort": work(cv2.warpPerspective, numpy.array(PERSPECTIVE), (width, height), None, cv2.INTER_CUBIC),
        "dilate": work(cv2.dilate, disc(2.3)),
        "erode": work(cv2.erode, disc(1.5)),
        "top-hat": work(cv2.morphologyEx, cv2.MORPH_TOPHAT, disc(4.3)),
        "gradient": work(cv2.morphologyEx, cv2.MORPH_GRADIENT, disc(1.5)),
        "median-3": work(cv2.medianBlur, 3),
        "median-5": work(cv2.medianBlur, 5),
        "mean": work(cv2.blur, (7, 7)),
        "lat": work(local_threshold),
        "unsharp": work(unsharp),
        "level": work(level),
        "composite": work(lambda source: cv2.multiply(source, source)),
    }
    if channels == 3:
        works["bilateral-blur"] = work(cv2.bilateralFilter, 5, 20 / 255, 2)
        works["to-lab"] = work(cv2.cvtColor, cv2.COLOR_RGB2Lab)
    return cv2.ocl.Device.getDefault().name() if opencl else "the CPU", works


def evict() -> None:
    """Pushes the image out of the processor's caches."""
    with mmap.mmap(-1, EVICTING_BYTES, mmap.MAP_PRIVATE) as other:
        with contextlib.suppress(OSError):
            other.madvise(mmap.MADV_HUGEPAGE)
        other[:: mmap.PAGESIZE] = bytes(EVICTING_BYTES // mmap.PAGESIZE)
        other.find(b"x", 0)


def median_time(work: Callable[[], object], repeats: int) -> float:
    """In milliseconds, after one run to warm up. Freeing the result is not timed."""
    work()
    times = []
    for _ in range(repeats):
        evict()
        start = time.perf_counter()
        result = work()
        times.append((time.perf_counter() - start) * 1e3)
        del result
    return statistics.median(times)


class Allocation:
    """Memory from the C library, which is freed with this object."""

    def __init__(self, address: int) -> None:
        self.address = ctypes.c_void_p(address)

    def __del__(self) -> None:
        ctypes.CDLL(None).free(self.address)


def libvips(width: int, height: int, channels: int) -> tuple[str, Works] | None:
    if loader.path() is None:
        return None
    vips, pointer, double = loader.load(), ctypes.c_void_p, ctypes.c_double
    for maker in (
        vips.vips_image_new_from_memory_copy,
        vips.vips_image_new_matrix_from_array,
        vips.vips_image_write_to_memory,
        vips.vips_interpolate_new,
    ):
        maker.restype = pointer
    samples = array.array("f", [i * 7919 % 1000 / 1000 for i in range(width * channels)]) * height
    start, size, float_format = pointer(samples.buffer_info()[0]), ctypes.c_size_t(len(samples) * 4), 6
    image = pointer(vips.vips_image_new_from_memory_copy(start, size, width, height, channels, float_format))

    def matrix(rows: list[list[Any]]) -> ctypes.c_void_p:
        values = [value / sum(map(sum, rows)) for row in rows for value in row]
        table = (double * len(values))(*values)
        return pointer(vips.vips_image_new_matrix_from_array(len(rows[0]), len(rows), table, len(values)))

    def step(function: Callable[..., int], source: ctypes.c_void_p, *arguments: object) -> ctypes.c_void_p:
        """Adds an operation to a pipeline. Nothing is computed until the pipeline is written."""
        result = pointer()
        if function(source, ctypes.byref(result), *arguments, None) != 0:
            sys.exit("libvips failed")
        return result

    def joined(function: Callable[..., int], left: ctypes.c_void_p, right: ctypes.c_void_p) -> ctypes.c_void_p:
        return step(lambda source, *rest: function(source, right, *rest), left)

    def written(pipeline: Callable[[], ctypes.c_void_p]) -> Callable[[], object]:
        return lambda: Allocation(vips.vips_image_write_to_memory(pipeline(), None) or sys.exit("libvips failed"))

    def work(function: Callable[..., int], *arguments: object) -> Callable[[], object]:
        return written(lambda: step(function, image, *arguments))

    def bell(sigma: float, taps: int) -> ctypes.c_void_p:
        return matrix([[math.exp(-((i - taps // 2) ** 2) / (2 * sigma**2)) for i in range(taps)]])

    def unsharp() -> ctypes.c_void_p:
        doubled = step(vips.vips_linear1, image, double(2), double(0))
        return joined(vips.vips_subtract, doubled, step(vips.vips_convsep, image, bell(1, UNSHARP_TAPS)))

    def level() -> ctypes.c_void_p:
        stretched = step(vips.vips_linear1, image, double(1 / RANGE), double(-BLACK / RANGE))
        return step(vips.vips_pow_const1, stretched, double(1 / GAMMA))

    works = {name: work(vips.vips_convsep, bell(*blur)) for name, blur in BLURS.items()}
    lab, srgb = 13, 22
    bicubic, nearest, linear = pointer(vips.vips_interpolate_new(b"bicubic")), 0, 1
    works |= {
        "convolve": work(vips.vips_conv, matrix(KERNEL)),
        "resize": work(vips.vips_resize, double(0.25)),
        "unsharp": written(unsharp),
        "level": written(level),
        "composite": written(lambda: joined(vips.vips_multiply, image, image)),
        "to-lab": work(vips.vips_colourspace, lab, b"source_space", srgb),
        "auto-orient": work(vips.vips_rot, 1),
        "flip": work(vips.vips_flip, 1),
        "flop": work(vips.vips_flip, 0),
        "rotate-180": work(vips.vips_rot, 2),
        "sample": work(vips.vips_resize, double(0.37), b"kernel", nearest),
        "sample-up": work(vips.vips_resize, double(1.25), b"kernel", nearest),
        "scale": work(vips.vips_resize, double(0.41), b"kernel", linear),
        "thumbnail": work(vips.vips_resize, double(0.15)),
        "rotate": work(vips.vips_rotate, double(ANGLE), b"interpolate", bicubic),
        "dilate": work(vips.vips_rank, 5, 5, 24),
        "erode": work(vips.vips_rank, 3, 3, 0),
        "median-3": work(vips.vips_median, 3),
        "median-5": work(vips.vips_median, 5),
        "mean": work(vips.vips_convsep, matrix([[1] * 7])),
    }
    return "the CPU", works


def main() -> None:
    peer, (width, height, channels, repeats), wanted = sys.argv[1], map(int, sys.argv[2:6]), sys.argv[6:]
    if peer == "libvips":
        found = libvips(width, height, channels)
    else:
        found = opencv(width, height, channels, opencl=peer == "opencv-opencl")
    if found is None:
        return
    print(found[0])
    for name, work in found[1].items():
        if name in wanted:
            print(name, f"{median_time(work, repeats):.3f}")


if __name__ == "__main__":
    main()
