"""Runs `playtestr explore` on programs that are thought to be sound. Each finding is to be looked into in a real terminal.

Run it as root on Debian 12, after `.ci/run`. Everything runs inside bubblewrap.
"""

import argparse
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bench
from bench import CI, TOOLS, Subject
from glitches import glitches


def searches() -> dict[str, list[str]]:
    """The arguments of each, from its flags on."""
    known = bench.subjects()
    subjects = {
        name: known[name] for name in ("less", "nano", "tig", "lazygit", "helix")
    }
    subjects["vim"] = Subject(["vim", "notes.txt"])
    subjects["fish"] = Subject([f"{CI}/today/fish"])
    subjects["twin"] = known["twin"]
    arguments = {
        name: [
            *(f"--env={variable}={value}" for variable, value in subject.env.items()),
            "--",
            *subject.command,
        ]
        for name, subject in subjects.items()
    }
    for name, glitch in glitches().items():
        if glitch.fixed is not None:
            arguments[name] = glitch.arguments(glitch.fixed)
    return arguments


def search(name: str, arguments: list[str], options: argparse.Namespace) -> None:
    prefix = f"{name}-alarms-{options.seed}-"
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=options.keep))
    flags = f"explore --time {options.time}s --seed {options.seed}".split()
    output = bench.in_bubblewrap([bench.BINARY, *flags, *arguments], scratch, {})
    (scratch / "output.txt").write_text(output)
    findings = [
        f"\n    {found[1]}  {found[2]}" for found in bench.FINDING.finditer(output)
    ]
    summary = output.strip().splitlines()[-1]
    print(f"{scratch.name}: {summary}{''.join(findings)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--time", type=int, default=150)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--busy-loops", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=TOOLS / "runs")
    options = parser.parse_args()
    bench.install()
    options.keep.mkdir(parents=True, exist_ok=True)
    every = searches()
    spin = ["sh", "-c", "while :; do :; done"]
    loops = [subprocess.Popen(spin) for _ in range(options.busy_loops)]
    try:
        with ThreadPoolExecutor(options.at_once) as pool:
            runs = [
                pool.submit(search, name, every[name], options)
                for name in options.names or every
            ]
            for run in runs:
                run.result()
    finally:
        for loop in loops:
            loop.kill()


if __name__ == "__main__":
    main()
