"""Runs `playtestr explore` beside blind input and Bombadil, on released programs with known bugs.

Run it as root on Debian 12, after `.ci/run`. Every contender runs inside bubblewrap.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CI = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "playtestr-ci"
TOOLS = CI / "explore"
PROGRAMS = ROOT / "tests/explore/programs"
BINARY = os.environ.get("PLAYTESTR_BINARY", f"{ROOT}/target/release/playtestr")
PLANTED = f"{ROOT}/target/release/examples/test-target"
NODE = f"{CI}/programs/bin/node"
FINDING = re.compile(r"^FOUND (.*)\n  (.*)\n  (.*)", re.MULTILINE)


@dataclass
class Subject:
    command: list[str]
    # Each listed bug, and what its finding must match.
    bugs: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)


def subjects() -> dict[str, Subject]:
    old = f"{TOOLS}/old/bin"
    preview = "seq 50 | /usr/bin/fzf --preview 'echo {}'"
    repository = "git init -q; for n in 1 2 3; do seq $n >f$n; git add .; git commit -qm $n; done; seq 9 >f1"
    author = {
        f"GIT_{who}_{what}": "a"
        for who in ("AUTHOR", "COMMITTER")
        for what in ("NAME", "EMAIL")
    }
    return {
        "python": Subject(
            [f"{old}/python3.13"],
            {
                "kill": r"IndexError at _pyrepl/commands",
                "narrow": r"crash.*resize:[1-4]x",
                "paste": r"^(hang|memory).*200b",
            },
        ),
        "helix": Subject(
            [f"{old}/hx"], {"prompt": r"prompt\.rs:769", "tiny": "crash.*resize"}
        ),
        "htop": Subject([f"{old}/htop"], {"screens": "^crash"}),
        "fzf": Subject(["sh", "-c", preview], {"one row": "^crash"}),
        "nano": Subject(["/usr/bin/nano", "notes.txt"], {"segv": "Nano crashed"}),
        "prompts": Subject(
            [NODE, f"{PROGRAMS}/choose.cjs"],
            {"filter": "TypeError.*autocompleteMultiselect"},
            {"NODE_PATH": f"{TOOLS}/node/node_modules"},
        ),
        "textual": Subject(
            [f"{CI}/python/bin/python", f"{PROGRAMS}/editor.py"], {"undo": "ValueError"}
        ),
        "planted": Subject([PLANTED, "stockroom"]),
        "twin": Subject([PLANTED, "stockroom", "fixed"]),
        "less": Subject(["less", f"{ROOT}/docs/spec.md"]),
        "tig": Subject(["sh", "-c", f"{repository}; exec tig"], env=author),
        "lazygit": Subject(
            ["sh", "-c", f"{repository}; exec {CI}/today/lazygit"], env=author
        ),
        "bash": Subject(["bash", "--norc"]),
        "clack": Subject([NODE, f"{ROOT}/tests/data/programs/wizard.mjs"]),
    }


def install() -> None:
    pinned = ["python=3.13.0", "helix=25.07.1", "htop=3.4.1"]
    packages = ["prompts@2.4.2", "@antithesishq/bombadil@0.7.0"]
    commands = {
        TOOLS / "old": [
            "micromamba",
            "create",
            "-qy",
            "-c",
            "conda-forge",
            "-p",
            f"{TOOLS}/old",
            *pinned,
        ],
        TOOLS / "node": [
            "npm",
            "install",
            "--silent",
            "--prefix",
            f"{TOOLS}/node",
            *packages,
        ],
        Path("/usr/bin/fzf"): ["apt-get", "install", "-qy", "fzf=0.38.*"],
        Path("/usr/bin/bwrap"): ["apt-get", "install", "-qy", "bubblewrap"],
    }
    for result, command in commands.items():
        if not result.exists():
            subprocess.run(command, check=True)
    if "PLAYTESTR_BINARY" not in os.environ:
        build = ["cargo", "build", "-q", "--release", "--bins", "--examples"]
        subprocess.run(build, cwd=ROOT, check=True)


def in_bubblewrap(command: list[str], scratch: Path, env: dict[str, str]) -> str:
    walls = "--ro-bind / / --dev /dev --proc /proc --unshare-all --die-with-parent"
    own = ["--bind", str(scratch), str(scratch), "--chdir", str(scratch)]
    done = subprocess.run(
        ["bwrap", *walls.split(), *own, *command],
        env={**os.environ, "TMPDIR": str(scratch), "HOME": str(scratch), **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    return done.stdout.decode(errors="replace")


def blind_step(choose: random.Random) -> dict[str, object]:
    """Keys, texts and sizes that take no notice of the screen."""
    moving = ["ArrowDown", "ArrowUp", "ArrowLeft", "ArrowRight", "Tab", "Home", "End"]
    size = {"width": choose.randint(2, 120), "height": choose.randint(1, 40)}
    steps: list[dict[str, object]] = [
        {"text": chr(choose.randint(37, 126))},
        {"key": choose.choice(moving)},
        {"key": choose.choice(["Enter", "Enter", "Space", "Backspace"])},
        {"key": f"Ctrl+{choose.choice('ABDEFGKLNOPRTUVWXY')}"},
        {"key": f"F{choose.randint(1, 12)}"},
        {"paste": choose.choice(["é日", "a" * 200, "line\n" * 40, "0", "-1"])},
        {"resize": size},
    ]
    return choose.choices(steps, weights=[35, 20, 12, 12, 6, 6, 4])[0]


def run_blind(
    subject: Subject, seed: int, options: argparse.Namespace, scratch: Path
) -> str:
    """Random specs that end in `survives`, so the judgement is that of `explore`."""
    choose, ends_at = random.Random(seed), time.monotonic() + options.time
    found: set[str] = set()
    while time.monotonic() < ends_at:
        steps = [blind_step(choose) for _ in range(100)]
        spec = {
            "version": 5,
            "command": subject.command,
            "env": subject.env,
            "workspace": {"home": "temporary", "temp": "temporary"},
            "confine": True,
            "settle_ms": 1,
            "startup_timeout_ms": 20_000,
            "steps": [part for step in steps for part in (step, {"survives": True})],
        }
        (scratch / "blind.json").write_text(json.dumps(spec))
        output = in_bubblewrap([BINARY, "test", "blind.json"], scratch, {})
        found.update(re.findall(r"The crash: (.*)\.", output))
    findings = "".join(f"FOUND crash: {place}\n  \n  \n" for place in found)
    return f"{findings}findings={len(found)}"


def run(
    contender: str,
    subject: Subject,
    seed: int,
    options: argparse.Namespace,
    scratch: Path,
) -> str:
    if contender == "blind":
        return run_blind(subject, seed, options, scratch)
    if contender == "bombadil":
        bombadil = [f"{TOOLS}/node/node_modules/.bin/bombadil", "terminal", "test"]
        limits = [
            "--time-limit",
            f"{options.time}s",
            "--output-path",
            f"{scratch}/trace",
        ]
        # It has no confinement, so the program gets a process namespace of its own.
        apart = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
        command = [
            *bombadil,
            *limits,
            "--exit-on-violation",
            "--",
            *apart,
            *subject.command,
        ]
        return in_bubblewrap(
            command, scratch, {**subject.env, "TERM": "xterm-256color"}
        )
    flags = f"explore --time {options.time}s --jobs {options.jobs} --seed {seed} --html page.html".split()
    variables = [f"--env={name}={value}" for name, value in subject.env.items()]
    return in_bubblewrap(
        [BINARY, *flags, *variables, "--", *subject.command], scratch, {}
    )


def measure(
    name: str, subject: Subject, contender: str, options: argparse.Namespace
) -> None:
    seeds_by_bug: Counter[str] = Counter()
    for seed in options.seeds:
        scratch = Path(
            tempfile.mkdtemp(prefix=f"{name}-{contender}-{seed}-", dir=options.keep)
        )
        started = time.monotonic()
        output = run(contender, subject, seed, options, scratch)
        took = time.monotonic() - started
        (scratch / "output.txt").write_text(output)
        if contender == "bombadil":
            traces = scratch.glob("trace/*.jsonl")
            actions = sum(1 for trace in traces for _ in trace.open("rb"))
            summary = f"inputs={actions} violation={'violation' in output.lower()}"
        else:
            summary = output.strip().splitlines()[-1]
        print(f"{name} {contender} seed {seed}, {took:.0f} s: {summary}", flush=True)
        findings = [f"{found[1]}  {found[2]}" for found in FINDING.finditer(output)]
        for finding in findings if options.verbose else []:
            print(f"    {finding}")
        for bug, pattern in subject.bugs.items():
            seeds_by_bug[bug] += any(re.search(pattern, found) for found in findings)
    for bug, seeds in seeds_by_bug.items():
        print(
            f"  {name} {contender}, {bug}: {seeds} of {len(options.seeds)} seeds",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(subjects()))
    parser.add_argument("--time", type=int, default=60)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument(
        "--contenders", nargs="+", default=["explore", "blind", "bombadil"]
    )
    # Inside the checkout, an editor would take all of it for its project.
    parser.add_argument("--keep", type=Path, default=TOOLS / "runs")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    install()
    options.keep.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        for contender in options.contenders:
            measure(name, subjects()[name], contender, options)


if __name__ == "__main__":
    main()
