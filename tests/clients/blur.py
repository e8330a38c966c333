"""Prints the hash of an image after a blur and a resize. usage: python blur.py IMAGE"""

import sys

from wand.image import Image
from wand.version import MAGICK_VERSION

with Image(filename=sys.argv[1]) as image:
    image.blur(radius=0, sigma=3)
    image.resize(120, 100, filter="lanczos")
    print(MAGICK_VERSION, image.signature, sep="\n")
