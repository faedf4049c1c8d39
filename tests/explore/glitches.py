"""Runs `playtestr explore` on releases with known glitches, and each finding on the release that fixed it.

Run it as root on Debian 12, after `.ci/run`. Everything runs inside bubblewrap.
"""

import argparse
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import bench
from bench import BINARY, NODE, PROGRAMS, TOOLS
from compare import PYTHON
from releases import conda, npm, pypi


@dataclass
class Glitch:
    kind: str
    # `$BUILD` is the folder of the release.
    script: str
    bad: Path
    fixed: Path | None
    size: tuple[int, int] = (80, 24)

    def arguments(self, build: Path) -> list[str]:
        size = f"--width {self.size[0]} --height {self.size[1]}".split()
        return [*size, f"--env=BUILD={build}", "--", "sh", "-c", self.script]


def glitches() -> dict[str, Glitch]:
    corners = "seq 1 | $BUILD/bin/fzf --no-border --scrollbar --preview 'seq 30' --preview-border line"
    corners += " --bind tab:toggle-preview --header foo --header-border --footer bar --footer-border"
    cell = "seq 1000 | $BUILD/bin/fzf --bind tab:toggle-preview --border --no-scrollbar"
    cell += " --preview 'printf %0200d 7' --preview-window border-left"
    widget = f"PYTHONPATH=$BUILD exec {PYTHON} {PROGRAMS}/widgets.py"
    fzf = {number: conda("fzf", f"0.{number}.0") for number in (64, 66, 70, 71)}
    versions = ["3.1.0", "3.2.0", "3.6.0", "3.7.1", "6.5.0", "6.6.0", "8.2.8"]
    textual = {version: pypi("textual", version) for version in versions}
    ink = [npm("ink", version, "react@19") for version in ("6.7.0", "6.8.0")]
    clack = [npm("@clack/prompts", version) for version in ("0.11.0", "1.0.0")]
    return {
        "corners": Glitch("stale", corners, fzf[70], fzf[71], (50, 12)),
        "cell": Glitch("stale", cell, fzf[64], fzf[66], (40, 7)),
        "thumb": Glitch(
            "stale", f"{widget} area", textual["6.5.0"], textual["6.6.0"], (30, 8)
        ),
        "selection": Glitch(
            "stale", f"{widget} wrapped", textual["3.6.0"], textual["3.7.1"], (60, 7)
        ),
        "arrows": Glitch(
            "burst", f"exec {NODE} {PROGRAMS}/list.mjs $BUILD whole", ink[0], ink[1]
        ),
        "typing": Glitch("burst", f"{widget} input", textual["8.2.8"], None),
        "note": Glitch(
            "border", f"exec {NODE} {PROGRAMS}/note.mjs $BUILD", clack[0], clack[1]
        ),
        "options": Glitch(
            "idle", f"{widget} options", textual["3.1.0"], textual["3.2.0"]
        ),
        "spinning": Glitch("orphan", f"{widget} input", textual["8.2.8"], None),
    }


def measure(glitch: Glitch, seed: int, options: argparse.Namespace) -> str:
    search = f"explore --seed {seed} --time {options.time}s --jobs 2"
    command = [BINARY, *search.split(), *glitch.arguments(glitch.bad)]
    with tempfile.TemporaryDirectory(dir=TOOLS) as name:
        scratch = Path(name)
        output = bench.in_bubblewrap(command, scratch, {})
        if options.verbose:
            print(output)
        kinds = re.findall(r"^FOUND (\w+)", output, re.MULTILINE)
        if glitch.kind not in kinds or glitch.fixed is None:
            return f"found {kinds}"
        specs = sorted(scratch.glob(f"artifacts/explore/{glitch.kind}-*.json"))
        for spec in specs:
            spec.write_text(
                spec.read_text().replace(str(glitch.bad), str(glitch.fixed))
            )
        replay = bench.in_bubblewrap([BINARY, "test", *map(str, specs)], scratch, {})
        return (
            f"found {kinds}; on the fixed release: {re.findall('Suite: (.*)', replay)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--time", type=int, default=60)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    for name, glitch in glitches().items():
        for seed in options.seeds if name in (options.names or [name]) else []:
            print(f"{name}, seed {seed}: {measure(glitch, seed, options)}", flush=True)


if __name__ == "__main__":
    main()
