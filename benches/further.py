"""Works beyond the descriptors' samples: the colourspaces, the operators, and the operations that have no kernel."""

import os

from rig import Sample

PROFILES = os.environ.get("TEST_ICC", "/usr/share/color/icc/ghostscript")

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

# These take only larger images, and some only in ImageMagick 7.
COPIES = {
    name: Sample(name, kind, options)
    for name, kind, options in [
        ("crop", "new", "-crop 90%x90%+3+2"),
        ("trim", "new", "-fuzz 10% -trim"),
        ("append", "new", "( +clone ) +append"),
        ("depth", "in-place", "-depth 7"),
        ("alpha-set", "in-place", "-alpha set"),
        ("composite-over", "in-place", OPTIONS["composite-over"]),
        ("roll", "new", "-roll +7+5"),
        ("evaluate-sequence", "new", "-duplicate 2 -evaluate-sequence Mean"),
        ("compare", "new", "( +clone ) -metric RMSE -compare"),
        ("fill", "new", "-background none -extent 110%"),
    ]
}
