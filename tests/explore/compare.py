"""Runs `playtestr compare` on regressions, on planted edits, and on programs beside their own copies.

Run it as root on Debian 12, after `.ci/run`. Everything runs inside bubblewrap.
"""

import argparse
import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import bench
import edits
from bench import BINARY, CI, NODE, PLANTED, PROGRAMS, TOOLS
from releases import conda, npm, pypi

PYTHON = f"{CI}/python/bin/python"
CHANGE = re.compile(r"^CHANGED.*\n((?:  .*\n)+)", re.MULTILINE)
PLANTED_EDITS = "wrap erase delete rename message zoom toggle show version exit"
THREE_FILES = "touch apples beans carrots"
FOLDERS = "mkdir docs empty; seq 9 >docs/a; seq 50 >notes; echo hi >.rc; echo x >todo"
DATA = {"name": "Ada", "age": 3, "tags": ["a", "b"], "home": {"town": {"zip": 1}}}


@dataclass
class Case:
    name: str
    flags: list[str]
    # What one of its changes must match.
    wanted: str = ""


def in_sh(script: str, old: object, new: object, size: str = "80 24") -> list[str]:
    """`$BUILD` is the old or the new folder."""
    width, height = size.split()
    sides = [f"--old-env=BUILD={old}", f"--env=BUILD={new}"]
    return [*sides, "--width", width, "--height", height, "--", "sh", "-c", script]


def regressions(scratch: Path) -> Iterator[Case]:
    # In a new home, fish would first read every manual page.
    fish = "mkdir -p ~/.cache/fish/generated_completions; exec $BUILD/bin/fish"
    vi = in_sh(
        f"{fish} -C fish_vi_key_bindings",
        conda("fish", "4.3.3"),
        conda("fish", "4.4.0"),
    )
    yield Case("fish-vi", vi, r"after .*<Escape>.*[dcy][fFtT].")
    versions = conda("fish", "4.0.8"), conda("fish", "4.1.0")
    yield Case("fish-list", in_sh(f"{THREE_FILES}; {fish}", *versions), r"Alt\+[lL]>")
    fzf = "seq 3 | $BUILD/bin/fzf --bind ctrl-h:up"
    versions = conda("fzf", "0.65.0"), conda("fzf", "0.66.0")
    yield Case("fzf-key", in_sh(fzf, *versions), r"Ctrl\+H")
    fzf = "seq 1000 | $BUILD/bin/fzf --bind tab:toggle-preview --border --no-scrollbar"
    fzf += " --preview 'printf %0200d 7' --preview-window border-left"
    versions = conda("fzf", "0.62.0"), conda("fzf", "0.64.0")
    yield Case("fzf-cell", in_sh(fzf, *versions, "40 7"), r"<Tab>\n")
    area = f"PYTHONPATH=$BUILD exec {PYTHON} {PROGRAMS}/widgets.py wrapped"
    versions = pypi("textual", "3.5.0"), pypi("textual", "3.6.0")
    yield Case("textual", in_sh(area, *versions, "60 7"), r"Shift\+")
    versions = npm("ink", "6.6.0", "react@19"), npm("ink", "6.7.0", "react@19")
    ink = f"exec {NODE} {PROGRAMS}/list.mjs $BUILD"
    yield Case("ink", in_sh(ink, *versions), "Arrow")


def planted(scratch: Path) -> Iterator[Case]:
    for look in ("", "look,"):
        for edit in PLANTED_EDITS.split():
            sides = ["--old-env=EDITS=", f"--env=EDITS={look}{edit}"]
            flags = [*sides, "--", PLANTED, "stockroom", "fixed"]
            yield Case(look + edit, flags, "^  after")


def real_edits(scratch: Path) -> Iterator[Case]:
    """Each search ends at its first change."""
    ranger = f"{FOLDERS}; PYTHONPATH=$BUILD exec {PYTHON} $BUILD/bin/ranger"
    fx = f"echo '{json.dumps(DATA)}' >data.json; exec {NODE} $BUILD/node_modules/fx/index.js data.json"
    # Both have glitches of their own, which would only take time.
    base = scratch / "base.json"
    base.write_text(
        '{"version": 5, "explore": {"ignore": ["orphan", "idle", "burst", "stale"]}}'
    )
    programs = [
        ("ranger", pypi("ranger-fm", "1.9.4"), ranger, edits.RANGER),
        ("fx", npm("fx", "20.0.2"), fx, edits.FX_EDITS),
    ]
    for name, release, script, its_edits in programs:
        copy = shutil.copytree(release, scratch / name, symlinks=True)
        for number, (file, old, new) in enumerate(its_edits):
            text = (release / file).read_text()
            assert old in text, old
            (copy / file).write_text(text.replace(old, new, 1))
            flags = [
                "--max-findings=1",
                f"--extends={base}",
                *in_sh(script, release, copy),
            ]
            yield Case(f"{name}-{number // 10 + 1}.{number % 10}", flags)
            (copy / file).write_text(text)


def copies(scratch: Path) -> Iterator[Case]:
    for name, subject in bench.subjects().items():
        variables = [f"--env={name}={value}" for name, value in subject.env.items()]
        yield Case(name, ["--old-env=SIDE=old", *variables, "--", *subject.command])


def measure(case: Case, seed: int, options: argparse.Namespace) -> None:
    search = f"compare --seed {seed} --time {options.time}s --jobs {options.jobs}"
    started = time.monotonic()
    with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
        command = [BINARY, *search.split(), *case.flags]
        output = bench.in_bubblewrap(command, Path(scratch), {})
    changes = CHANGE.findall(output)
    is_shown = any(re.search(case.wanted, change) for change in changes)
    verdict = "shown" if is_shown else "not shown"
    seconds = time.monotonic() - started
    print(f"{case.name}, seed {seed}: {verdict} in {seconds:.0f} s. ", end="")
    print(output if options.verbose else output.splitlines()[-1], flush=True)


def main() -> None:
    kinds = {kind.__name__: kind for kind in (regressions, planted, real_edits, copies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("names", nargs="?", default="", help="a regular expression")
    parser.add_argument("--time", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    bench.install()
    with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
        for case in kinds[options.kind](Path(scratch)):
            for seed in options.seeds if re.search(options.names, case.name) else []:
                measure(case, seed, options)


if __name__ == "__main__":
    main()
