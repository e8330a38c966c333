"""The files that whole jobs read: the user's own, or generated ones of the same sizes and kinds."""

import os
import shlex
import shutil
import struct
import sys
from pathlib import Path

from rig import PHOTO, run

PROFILES = Path(os.environ.get("TEST_ICC", "/usr/share/color/icc/ghostscript"))

# Each is made by `convert` with these arguments, and may read those before it.
GENERATED = {
    "photo.jpg": f"{PHOTO} -profile {PROFILES}/a98.icc -quality 95 -sampling-factor 2x2",
    "small.jpg": f"photo.jpg -strip -resize 50% -profile {PROFILES}/srgb.icc -quality 90",
    "logo.png": (
        "small.jpg -strip -resize 1600x1600! ( -size 1600x1600 xc:black -fill white"
        " -draw 'ellipse 800,800 620,480 0,360' -blur 0x6 ) -alpha off -compose CopyOpacity -composite"
        " -background white -alpha background -depth 8"
    ),
    "scan.png": (
        "-seed 1 -size 207x98 xc: +noise Random -colorspace Gray -threshold 45% -sample 1654x2339! -blur 0x1"
        " -background white -rotate 1.5 -gravity center -extent 1654x2339 ( -size 1654x2339 gradient:white-gray55 )"
        " -compose Multiply -composite -attenuate 0.3 +noise Gaussian -colorspace Gray -depth 8"
    ),
    "anim.gif": "small.jpg -strip -crop 1920x1350+0+0 +repage -crop 480x270 +repage -set delay 8",
}


def stand_upright(jpeg: Path) -> None:
    """Tags a JPEG as a phone does when it is held upright: EXIF orientation 6, a quarter turn."""
    tiff = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    segment, old = b"Exif\0\0" + tiff, jpeg.read_bytes()
    jpeg.write_bytes(old[:2] + b"\xff\xe1" + struct.pack(">H", len(segment) + 2) + segment + old[2:])


def provide(convert: Path, real: Path | None) -> None:
    """Puts every input into the working directory."""
    for name, arguments in GENERATED.items():
        if real is None:
            run([convert, *shlex.split(arguments), name])
        elif (real / name).is_file():
            shutil.copyfile(real / name, name)
        else:
            sys.exit(f"{real} has no {name}. The jobs read {', '.join(GENERATED)}.")
    if real is None:
        stand_upright(Path("photo.jpg"))
