"""Works for compare.py beyond the descriptors' samples: the colourspaces, the operators, and an ICC conversion."""

import os

from rig import Sample

PROFILES = os.environ.get("TEST_PROFILES", "/usr/share/color/icc/ghostscript")

SPACES = "Gray LinearGray XYZ LCHab Oklab HSL HSB HSV CMYK YCbCr"
OPERATORS = (
    "Over DstOver Copy Src In DstIn Out DstOut Atop DstAtop Plus LinearDodge MinusDst DivideSrc Difference "
    "Darken Lighten Screen ColorDodge ColorBurn HardLight SoftLight"
)
OPTIONS = {
    **{f"to-{space.lower()}": f"-colorspace {space}" for space in SPACES.split()},
    **{f"from-{space.lower()}": f"-colorspace {space} -colorspace sRGB" for space in SPACES.split()},
    **{f"composite-{name.lower()}": f"( +clone ) -compose {name} -composite" for name in OPERATORS.split()},
}
WORKS = {
    name: Sample(name, "in-place", options)
    for name, options in {**OPTIONS, "profile": f"-profile {PROFILES}/srgb.icc"}.items()
}

SAMPLES = (
    "blur to-linear from-linear to-lab from-lab level levelize gamma sigmoidal-contrast auto-level "
    "evaluate evaluate-log negate clamp threshold colorize color-matrix clut hald-clut alpha-remove "
    "composite composite-overlay composite-alpha"
)
# What `--colour` times. The blur is there to compare with.
COLOUR = [*SAMPLES.split(), *OPTIONS]
