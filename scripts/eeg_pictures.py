#!/usr/bin/env python3
"""Run the first example of docs/eeg.md, and draw that page's pictures. Needs `varmix[mne]`."""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
SECONDS = 20


def before_and_after(raw: Any, clean: Any) -> Figure:
    """A channel above the eye and one at the back of the head."""
    figure = Figure(figsize=(8, 4), layout="constrained")
    panels = figure.subplots(2, sharex=True, sharey=True)
    for panel, channel in zip(panels, ("Fp1", "Oz"), strict=True):
        for label, recording, colour in ("before", raw, "0.7"), ("after", clean, "C0"):
            microvolts = recording.get_data(channel, units="uV", tmax=SECONDS)[0]
            panel.plot(raw.times[: len(microvolts)], microvolts, colour, lw=0.7, label=label)
        panel.set_ylabel(f"{channel} (µV)")
    panels[1].set_xlabel("seconds")
    panels[1].legend(ncols=2, frameon=False)
    return figure


def main() -> None:
    """Writes docs/eeg/."""
    page = (DOCS / "eeg.md").read_text(encoding="utf-8")
    names: dict[str, Any] = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)  # noqa: S102
    (DOCS / "eeg").mkdir(exist_ok=True)
    names["ica"].plot_components(range(10), show=False).savefig(DOCS / "eeg/components.png", dpi=80)
    before_and_after(names["raw"], names["clean"]).savefig(DOCS / "eeg/blinks.png", dpi=100)


if __name__ == "__main__":
    main()
