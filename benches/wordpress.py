"""A php-fpm with one worker, which answers requests for wordpress.php."""

import contextlib
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from rig import ROOT, run


def find_fpm() -> str | None:
    """The php-fpm that goes with `php`, if the upload has all that it needs."""
    if not (shutil.which("php") and shutil.which("cgi-fcgi")):
        return None
    version = run(["php", "-r", "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;"]).stdout
    return shutil.which(f"/usr/sbin/php-fpm{version}") or shutil.which("php-fpm")


@contextlib.contextmanager
def worker(folder: Path, env: Mapping[str, str]) -> Iterator[Callable[[], float]]:
    """Gives a function that uploads photo.jpg, leaves the files in `folder`, and returns the milliseconds."""
    socket, configuration = folder.with_suffix(".socket"), folder.with_suffix(".conf")
    configuration.write_text(
        f"[global]\nerror_log = {folder}.log\n[www]\nlisten = {socket}\npm = static\npm.max_children = 1\n"
        "clear_env = no\ncatch_workers_output = yes\n"
    )
    command = [str(find_fpm()), "--nodaemonize", "--allow-to-run-as-root", "-y", str(configuration)]
    request = {
        "SCRIPT_FILENAME": str(ROOT / "benches/wordpress.php"),
        "REQUEST_METHOD": "GET",
        "IMAGE": str(Path("photo.jpg").resolve()),
        "OUT": str(folder),
    }
    with subprocess.Popen(command, env=env) as master:
        try:
            while not socket.exists() and master.poll() is None:
                time.sleep(0.05)
            yield lambda: float(run(["cgi-fcgi", "-bind", "-connect", socket], request).stdout.split()[-1])
        finally:
            master.terminate()
