"""Prints the hash of a JPEG's pixels, and that of the file that is written of them. usage: python jpeg.py FILE"""

import hashlib
import sys

from wand.image import Image

with Image(filename=sys.argv[1]) as image:
    print(image.signature, hashlib.sha256(image.make_blob("jpeg")).hexdigest())
