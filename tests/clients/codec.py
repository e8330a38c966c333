"""Prints the hash of a file's pixels, and that of the file that is written of them. usage: python codec.py FILE"""

import hashlib
import sys

from wand.image import Image

with Image(filename=sys.argv[1]) as image:
    image.options["png:exclude-chunks"] = "date,time"
    print(image.signature, hashlib.sha256(image.make_blob()).hexdigest())
