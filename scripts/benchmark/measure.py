"""Running programs, with their wall time and peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
THREAD_VARIABLES = ("RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")

Figures = dict[str, float]

# A child's peak memory starts from its parent's, so a small process launches each program.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Bench:
    """Where to work, and on how many threads."""

    folder: Path
    threads: int

    def _run(self, command: Sequence[object]) -> tuple[Figures, list[str]]:
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(self.threads))
        arguments = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(
            arguments, env=environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        *lines, usage = done.stdout.splitlines()
        seconds, peak = map(float, usage.split())
        unit = 1 if sys.platform == "darwin" else 1024
        return {"seconds": seconds, "megabytes": peak * unit / 1e6}, lines

    def _reporting(self, command: Sequence[object]) -> Figures:
        figures, lines = self._run(command)
        reported: Figures = json.loads(lines[-1])
        return figures | reported

    def command(self, *arguments: object) -> tuple[Figures, Path]:
        """A whole run of the binary, from reading to figures, and its results folder."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        flags = ["--out", out, "--threads", self.threads, "--quiet"]
        return self._run([BUILD / "experiments", *arguments, *flags])[0], out

    def example(self, name: str, *paths: Path) -> Figures:
        """A Rust example that times its own work."""
        return self._reporting([BUILD / "examples" / name, *paths])

    def peer(self, function: Callable[..., Figures], *paths: Path) -> Figures:
        """A peer that times its own work."""
        script = Path(__file__).with_name("peer.py")
        return self._reporting(
            [sys.executable, script, function.__module__, function.__name__, *paths]
        )


def averaged(runs: Sequence[Figures]) -> Figures:
    """The mean of each figure."""
    return {name: mean(run[name] for run in runs) for name in runs[0]}


def fastest(job: Callable[[], Figures], budget: float = 10) -> Figures:
    """The fastest of up to three runs, with no new run begun after `budget` seconds."""
    start, runs = time.perf_counter(), [job()]
    while len(runs) < 3 and time.perf_counter() - start < budget:
        runs.append(job())
    return min(runs, key=lambda run: run["seconds"])
