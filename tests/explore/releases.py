"""Released programs for the benchmarks, each version in a folder of its own."""

import subprocess
from pathlib import Path

from bench import CI, TOOLS


def installed(name: str, version: str, *commands: list[str]) -> Path:
    """`@` in a command stands for the folder."""
    folder = TOOLS / f"{name.replace('/', '-')}-{version}"
    if not folder.exists():
        for command in commands:
            words = [str(folder) if word == "@" else word for word in command]
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return folder


def conda(name: str, version: str) -> Path:
    create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", "@"]
    return installed(name, version, [*create, f"{name}={version}"])


def pypi(name: str, version: str) -> Path:
    """For `PYTHONPATH`."""
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--target", "@"]
    python = ["--python", f"{CI}/python/bin/python"]
    return installed(name, version, [*install, *python, f"{name}=={version}"])


def npm(name: str, version: str, *others: str) -> Path:
    install = ["npm", "install", "--silent", "--prefix", "@"]
    return installed(name, version, [*install, f"{name}@{version}", *others])
