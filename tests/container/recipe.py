"""Builds the first Dockerfile of docs/guide/containers.md, and makes thumbnails in it. usage: make test-container"""

import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from engine import Image, Options

PAGE = Path(__file__).resolve().parents[2] / "docs/guide/containers.md"
# Where the page's `docker run` mounts the files, and the volume for the cache.
DATA, VOLUME = "/data", "/var/tmp"
WITH_HOME, WITHOUT_HOME = 1000, 1234

PHOTO = "convert -seed 1 -size 1000x750 plasma:fractal -resize 4000x3000 -quality 90 photo.jpg"
THUMBNAIL = "convert photo.jpg -resize 1024x1024 -unsharp 0x1"
OPERATIONS = ["jpeg-read", "resize", "unsharp", "jpeg-write"]


def build(folder: Path, archive: Path) -> Image:
    dockerfile = re.search(r"^```dockerfile\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    assert dockerfile, f"{PAGE} has no Dockerfile"
    context = folder / "context"
    context.mkdir()
    shutil.copy(archive, context)
    image = Image(folder / "tree", dockerfile[1], context)
    assert not list(image.path("/usr").rglob("libOpenCL*")), "the image has OpenCL"
    image.execute(["useradd", "--create-home", "--uid", str(WITH_HOME), "app"])
    return image


def check_thumbnail(image: Image, options: Options) -> None:
    """The log is the only setting that is not the default."""
    data = options.volumes[DATA]
    log = image.run([*THUMBNAIL.split(), "ours.jpg"], replace(options, env={"MAGICK_ACCEL_LOG": "1"})).stderr
    for name in OPERATIONS:
        assert f"magick-accel: {name} ran on the built-in device" in log, f"{name} did not run:\n{log}"
    assert (data / "ours.jpg").stat().st_uid == options.user, "the job ran as another user"
    assert (data / "ours.jpg").read_bytes() == (data / "theirs.jpg").read_bytes(), "the files differ"
    (data / "ours.jpg").unlink()


def check_commands(image: Image, options: Options) -> None:
    """Asks `magick-accel` itself, in a later container with the volume that one thumbnail has left."""
    report = json.loads(image.run(["magick-accel", "doctor", "--json"], options).stdout)
    passed = [finding["text"] for finding in report["findings"] if finding["level"] == "ok"]
    assert report["healthy"], report
    assert any("png-write ran" in text for text in passed), report
    stats = json.loads(image.run(["magick-accel", "stats", "--json"], options).stdout)
    assert {name: calls["ran"] for name, calls in stats["operations"].items()} == dict.fromkeys(OPERATIONS, 1), stats


def main() -> None:
    archive = Path(sys.argv[1])
    if not archive.is_file():
        sys.exit(f"there is no archive {archive}")
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        image, data = build(folder, archive), folder / "data"
        data.mkdir()
        data.chmod(0o777)
        for command in [PHOTO, f"{THUMBNAIL} theirs.jpg"]:
            image.execute(command.split(), Options(WITH_HOME, {DATA: data}))

        for user in [WITH_HOME, WITHOUT_HOME]:
            volume = image.new_volume(folder / f"volume-{user}", VOLUME)
            options = Options(user, {DATA: data, VOLUME: volume})
            check_thumbnail(image, options)
            assert list(volume.glob("magick-accel/*")), "the volume has not kept the self-checks"
            check_commands(image, options)
            print(f"--user {user}, whose home is {image.account(user)[1]}: the same file, and the cache is kept")

        check_thumbnail(image, Options(WITHOUT_HOME, {DATA: data}, read_only=True))
        assert not list(image.path(VOLUME).iterdir()), "the image was not read-only"
        print(f"--user {WITHOUT_HOME} --read-only, with no cache: the same file")


if __name__ == "__main__":
    main()
