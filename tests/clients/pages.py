"""Makes a few large images in turn. Prints the hash of each, and whether huge pages have been asked for."""

import re
from pathlib import Path

from wand.image import Image

for colours in ["red-blue", "white-green", "black-yellow"]:
    with Image(width=1200, height=1000, pseudo=f"gradient:{colours}") as image:
        image.flip()
        print(image.signature, "huge" if re.search("VmFlags:.* hg", Path("/proc/self/smaps").read_text()) else "small")
