"""Does what `docker build` and `docker run` would, with a folder for the image. It knows only what the recipe uses."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SUITES = {"debian:12-slim": "bookworm"}
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Options:
    """Those of `docker run`. Each volume is a path in the container, and the folder that is mounted there."""

    user: int = 0
    volumes: Mapping[str, Path] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    read_only: bool = False


ROOT_USER = Options()


class Image:
    """Unlike Docker's, it keeps what a container writes outside its volumes."""

    def __init__(self, tree: Path, dockerfile: str, context: Path) -> None:
        self.tree, self.folder, self.env = tree, "/", {"PATH": PATH}
        self.entry_point: list[str] = []
        for line in dockerfile.replace("\\\n", "").splitlines():
            if line.strip() and not line.startswith("#"):
                print(line)
                self.carry_out(line, context)

    def carry_out(self, line: str, context: Path) -> None:
        """Any other instruction fails, and so does a flag, a variable or a quote that Docker would interpret."""
        rest = line.partition(" ")[2].strip()
        is_literal = re.search(r"""^--|[$"'\\]""", rest) is None
        match line.split():
            case ["FROM", name] if name in SUITES and not self.tree.exists():
                subprocess.run(["mmdebstrap", "--quiet", "--variant=minbase", SUITES[name], self.tree], check=True)
            case ["RUN", first, *_] if not first.startswith(("--", "[")):
                self.execute(["/bin/sh", "-c", rest], has_network=True)
            case ["ADD", pattern, folder] if is_literal and pattern.endswith(".tar.gz") and folder.startswith("/"):
                archives = list(context.glob(pattern))
                if not archives:
                    sys.exit(f"no archive is named {pattern}")
                self.path(folder).mkdir(parents=True, exist_ok=True)
                for archive in archives:
                    subprocess.run(["tar", "-x", "-f", archive, "-C", self.path(folder)], check=True)
            case ["ENV", *pairs] if is_literal and all("=" in pair for pair in pairs):
                self.env |= {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
            case ["WORKDIR", folder] if is_literal and folder.startswith("/"):
                self.path(folder).mkdir(parents=True, exist_ok=True)
                self.folder = folder
            case ["ENTRYPOINT", first, *_] if first.startswith("["):
                self.entry_point = json.loads(rest)
            case _:
                sys.exit(f"this test does not know the instruction: {line}")

    def path(self, inside: str) -> Path:
        return self.tree / inside.lstrip("/")

    def new_volume(self, folder: Path, inside: str) -> Path:
        """A named volume starts as a copy of the folder that it covers, with that folder's permissions."""
        return Path(shutil.copytree(self.path(inside), folder))

    def account(self, user: int) -> tuple[str, str]:
        """A user's group and home. A number that the image does not know gets the group 0, and `/` for a home."""
        entries = (line.split(":") for line in self.path("/etc/passwd").read_text().splitlines())
        return next(((entry[3], entry[5]) for entry in entries if entry[2] == str(user)), ("0", "/"))

    def run(self, command: Sequence[str], options: Options) -> subprocess.CompletedProcess[str]:
        """Runs a command through the entry point."""
        return self.execute([*self.entry_point, *command], options)

    def execute(
        self, command: Sequence[str], options: Options = ROOT_USER, *, has_network: bool = False
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command that must succeed, as the first process of namespaces whose mounts end with it."""
        group, home = self.account(options.user)
        variables = [f"{name}={value}" for name, value in {"HOME": home, **self.env, **options.env}.items()]
        enter: list[str | Path] = ["chroot", f"--userspec={options.user}:{group}", "--groups=", self.tree]
        steps: list[list[str | Path]] = [
            ["mount", "--bind", "-o", "ro" if options.read_only else "rw", self.tree, self.tree],
            ["mount", "-t", "proc", "proc", self.path("/proc")],
            ["mount", "-t", "sysfs", "-o", "ro", "sysfs", self.path("/sys")],
        ]
        for inside, folder in options.volumes.items():
            steps.append(["mount", "--bind", folder, self.path(inside)])
        steps.append(["exec", *enter, "env", "-i", "-C", self.folder, *variables, *command])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        unshare = ["unshare", "--mount", "--ipc", "--pid", "--kill-child", *([] if has_network else ["--net"])]
        done = subprocess.run(
            [*unshare, "sh", "-e", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(f"{shlex.join(command)} failed with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
        return done
