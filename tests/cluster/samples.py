"""The folders that the example is given."""

import os
import random
from pathlib import Path

from wand.image import Image


def photo(seed: int, file_format: str = "jpeg", channels: str = "RGB", orientation: str = "top_left") -> bytes:
    """Random blocks of colour, in an image that is larger than a thumbnail and unlike any other seed's."""
    pixels = random.Random(seed).randbytes(160 * 120 * len(channels))
    with Image(blob=pixels, format=channels, width=160, height=120, depth=8) as image:
        image.sample(1600 + seed, 1200)
        image.orientation = orientation
        return bytes(image.make_blob(file_format))


def photos(count: int) -> dict[str, bytes]:
    return {f"{seed:03}.jpg": photo(seed) for seed in range(count)}


def awkward_images() -> dict[str, bytes]:
    """Other formats, and names that mean something to a shell or to ImageMagick, or that are not UTF-8."""
    names = ["two words.jpg", "-dash.jpg", "a[1].jpg", "%d*.jpg", "png:@é.jpg", "line\nbreak", os.fsdecode(b"\xff.jpg")]
    with Image(blob=photo(200)) as pages, Image(blob=photo(201)) as second_page:
        pages.sequence.append(second_page)
        two_pages = pages.make_blob("tiff")
    return {name: photo(100 + index) for index, name in enumerate(names)} | {
        "000.png": photo(202, "png", "RGBA"),
        "sideways.tiff": photo(203, "tiff", orientation="right_top"),
        "pages.tiff": two_pages,
    }


def broken_files() -> dict[str, bytes]:
    whole = photo(300, "png")
    return {"notes.txt": b"Not an image.\n", "empty.jpg": b"", "half.png": whole[: len(whole) // 2]}


def write_folder(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
