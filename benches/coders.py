"""Times commands that only read, write or choose a palette."""

from collections.abc import Iterator

from rig import BUILTIN, ms, print_table, run
from ways import ALONE, Setting, peaks, race

# A name, the arguments, the output, and the operation that must run.
JOBS = [
    ("Read JPEG", "photo.jpg", "null:", "jpeg-read"),
    ("Read progressive JPEG", "progressive.jpg", "null:", "jpeg-read"),
    ("Read and write JPEG", "photo.jpg -quality 92", "out.jpg", "jpeg-write"),
    ("Read PNG", "logo.png", "null:", "png-read"),
    ("Read and write PNG", "logo.png", "out.png", "png-write"),
    ("`-colors 256`", "small.jpg -colors 256", "null:", "quantize"),
]


def time_table(setting: Setting) -> None:
    ours = [setting.ways.no_driver, setting.ways.one_thread]
    run(setting.command("photo.jpg -interlace plane -quality 92 progressive.jpg"))

    def rows() -> Iterator[list[str]]:
        for name, arguments, output, operation in JOBS:
            command, says = setting.command(arguments), [f"{operation} ran on {BUILTIN}"]
            if output == "null:":
                # The timed command leaves nothing to compare, so its pixels are first written out.
                race(1, ours, command, "pixels.pam", says)
            uses = race(setting.rounds, ours, command, output, says)
            yield [name, ms(uses[ALONE].ms), *(f"{way.gain(uses):.2f}×" for way in ours), peaks(uses, ours[0])]

    print_table(["Command", "Alone, ms", *(way.name for way in ours), "Peak MiB"], rows())
