"""Counts the functions of released Python programs that `playtestr explore` runs, by coverage.py.

Run it as root on Debian 12, after `.ci/run`. Everything runs inside bubblewrap.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import bench
from bench import BINARY, TOOLS
from compare import PYTHON
from releases import pypi


@dataclass
class Program:
    build: Path
    package: str
    start: str
    # What a user does, and the function that shows that it was done.
    tasks: dict[str, str] = field(default_factory=dict)


def programs() -> dict[str, Program]:
    to_dos = {
        "make": "Workspace.add_todo",
        "edit": "DooitAPI.edit_description",
        "sort": "ModelTree.sort",
        "delete": "TodosTree._remove_node",
    }
    return {
        "dooit": Program(
            pypi("dooit", "3.3.4"), "dooit", "from dooit.__main__ import main", to_dos
        ),
        "ranger": Program(
            pypi("ranger-fm", "1.9.4"), "ranger", "from ranger import main"
        ),
        "visidata": Program(
            pypi("visidata", "3.4"),
            "visidata",
            "from visidata.main import vd_cli as main",
        ),
    }


def write_spec(program: Program, scratch: Path) -> None:
    (scratch / "data").mkdir()
    (scratch / "coverage.rc").write_text(
        f"[run]\nparallel = true\ndata_file = {scratch}/data/.coverage\n"
        f"source = {program.build / program.package}\n"
    )
    spec = {
        "version": 5,
        "command": [PYTHON, "-c", f"{program.start}; main()"],
        "env": {
            "PYTHONPATH": str(program.build),
            "COVERAGE_PROCESS_START": f"{scratch}/coverage.rc",
        },
        "workspace": {},
        "confine": {"write": ["data"]},
        # Shrinking would add to the coverage, and to the time.
        "explore": {"ignore": ["crash", "stale", "burst", "idle", "orphan"]},
    }
    (scratch / "base.json").write_text(json.dumps(spec))


def functions(scratch: Path) -> list[tuple[str, bool]]:
    """The name of each, and whether it was run."""
    for action in ("combine", "json"):
        command = [PYTHON, "-m", "coverage", action, "--rcfile=coverage.rc"]
        bench.in_bubblewrap(command, scratch, {})
    files = json.loads((scratch / "coverage.json").read_text())["files"]
    return [
        (name, bool(function["executed_lines"]))
        for file in files.values()
        for name, function in file["functions"].items()
        if name
    ]


def measure(program: Program, seed: int, options: argparse.Namespace) -> str:
    scratch = Path(tempfile.mkdtemp(prefix=f"reach-{seed}-", dir=options.keep))
    write_spec(program, scratch)
    search = f"explore --seed {seed} --time {options.time}s --jobs 2"
    command = [BINARY, *search.split(), "--extends", "base.json"]
    output = bench.in_bubblewrap(command, scratch, {})
    (scratch / "output.txt").write_text(output)
    every = functions(scratch)
    run = [name for name, was_run in every if was_run]
    tasks = [task for task, function in program.tasks.items() if function in run]
    summary = output.strip().splitlines()[-1]
    return f"{len(run)} of {len(every)} functions {tasks}; {summary}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--time", type=int, default=120)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--keep", type=Path, default=TOOLS / "runs")
    options = parser.parse_args()
    bench.install()
    options.keep.mkdir(parents=True, exist_ok=True)
    for name, program in programs().items():
        for seed in options.seeds if name in (options.names or [name]) else []:
            print(f"{name}, seed {seed}: {measure(program, seed, options)}", flush=True)


if __name__ == "__main__":
    main()
