#!/usr/bin/env python3
"""Run the commands of docs/tour.md, and put their output and pictures into the page.

    scripts/tour.py PROGRAM      such as target/debug/experiments, which stands in for `varmix`

A `text` block straight after an `sh` block holds its standard output. A picture `tour/RUN_NAME.png`
is the figure NAME of the run in results/RUN.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/tour.md"
STEP = re.compile(r"```sh\n(?P<commands>[^`]*)```\n(\n```text\n(?P<output>.*?)```\n)?", re.DOTALL)
PICTURE = re.compile(r"\(tour/([a-z]+)_([a-z]+)\.png\)")


def run(commands: str, program: Path, folder: Path) -> str:
    """The standard output of a block's commands. Those that install something are passed over."""
    output = ""
    for line in commands.splitlines():
        first, *rest = shlex.split(line, comments=True)
        if first != "pip":
            command: list[str | Path] = (
                [program, *rest] if first == "varmix" else [sys.executable, ROOT / rest[0]]
            )
            output += subprocess.check_output(command, cwd=folder, encoding="utf-8")
    return output


def figure(run: str, name: str, folder: Path) -> Path:
    """Where a run left one of the page's pictures."""
    return folder / "results" / run / "figures" / f"{name}.png"


def main() -> None:
    program, page = Path(sys.argv[1]).resolve(), PAGE.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:

        def rewritten(step: re.Match[str]) -> str:
            output = run(step["commands"], program, Path(scratch))
            shown = "" if step["output"] is None else f"\n```text\n{output}```\n"
            return f"```sh\n{step['commands']}```\n{shown}"

        PAGE.write_text(STEP.sub(rewritten, page), encoding="utf-8")
        (ROOT / "docs/tour").mkdir(exist_ok=True)
        for own, name in PICTURE.findall(page):
            shutil.copy(figure(own, name, Path(scratch)), ROOT / f"docs/tour/{own}_{name}.png")


if __name__ == "__main__":
    main()
