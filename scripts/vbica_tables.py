"""The tables and figures of docs/results.md."""

from collections.abc import Sequence

from runs import RESULTS, ROOT, Maker, Row, Table, keep, run, seeds, spread, summary

PAGE = ROOT / "docs" / "results.md"

# Each experiment, and the files of it that git keeps.
KEPT = {
    "synthetic_5clusters": ["figures/clusters.png", "figures/sources.png"],
    "dimension_reduction": ["table1.md", "table2.md"],
    "glaucoma": ["figures/maps.png"],
}
BOTH_METHODS = 'sweep.model.method=["paper","default"]'
# Each figure's heading and decimals.
SCORES = {
    "clusters_right": ("Clusters right", 2),
    "all_counts_right": ("All counts right", 2),
    "ari": ("ARI", 3),
    "snr_db": ("SNR (dB)", 1),
}


def scores(row: Row) -> list[str]:
    """A trial's scores."""
    return [spread(row, figure, decimals) for figure, (_, decimals) in SCORES.items()]


def beside_paper() -> Table:
    """The paper's numbers and ours."""
    five, dimensions, glaucoma = (
        summary(run(f"{name}_seeds", name, f"sweep.repeats={seeds}"))[0]
        for name, seeds in (
            ("synthetic_5clusters", 20),
            ("dimension_reduction", 20),
            ("glaucoma", 5),
        )
    )
    lines = [
        ("1. Five clusters are found", "most of the time", five, "clusters_right", 2),
        ("1. SNR of the mixed sources (dB)", "9", five, "mixed_snr_db", 1),
        ("1. SNR of the recovered sources (dB)", "38", five, "snr_db", 1),
        ("2. All counts are right", "in all trials", dimensions, "all_counts_right", 2),
        ("2. SNR of the mixed sources (dB)", "5", dimensions, "mixed_snr_db", 1),
        ("2. SNR of the recovered sources (dB)", "22", dimensions, "snr_db", 1),
        ("3. Clusters", "2", glaucoma, "clusters", 1),
        ("3. Sources in all clusters", "18", glaucoma, "sources", 1),
        ("3. Sensitivity", "0.68", glaucoma, "sensitivity", 2),
        ("3. Specificity", "0.99", glaucoma, "specificity", 3),
        ("3. Log density of new subjects' fields", "", glaucoma, "held_out_log_density", 1),
    ]
    table = [["Experiment and figure", "The paper", "`paper` here", "`default` here"]]
    for title, published, row, figure, decimals in lines:
        ours = [
            spread(row, name, decimals) if f"{name}_mean" in row else ""
            for name in (f"paper_{figure}", figure)
        ]
        table.append([title, published, *ours])
    return table


def families() -> Table:
    """Data that the paper does not try."""
    cases = [
        ("wide", "wide", BOTH_METHODS),
        ("crossing", "crossing", BOTH_METHODS),
        ("wide_gaps", "wide", "data.missing=0.2"),
        ("dimensions_wild", "dimensions", "data.wild=0.01"),
    ]
    table = [["Family", "Setting", "Method", *(heading for heading, _ in SCORES.values())]]
    for name, family, setting in cases:
        for row in summary(run(name, f"families/{family}", setting, "sweep.repeats=10")):
            shown = "" if setting == BOTH_METHODS else f"`{setting}`"
            table.append(
                [f"`{family}`", shown, f"`{row.get('model.method', 'default')}`", *scores(row)]
            )
    return table


def crossed(rows: Sequence[Row], down: str, across: str, figures: Sequence[str]) -> Table:
    """A sweep over two keys, with these figures in each cell."""
    columns = list(dict.fromkeys(row[across] for row in rows))
    cells = {
        (row[down], row[across]): "; ".join(spread(row, name, SCORES[name][1]) for name in figures)
        for row in rows
    }
    values = dict.fromkeys(row[down] for row in rows)
    body = [[value, *(cells[value, column] for column in columns)] for value in values]
    return [[f"`{down}` \\ `{across}`", *columns], *body]


def sweeps() -> dict[str, Table]:
    """Runs and tabulates the shipped sweeps."""
    names = sorted(path.stem for path in (ROOT / "experiments" / "sweeps").glob("vbica_*.toml"))
    found = {name.removeprefix("vbica_"): summary(run(name, f"sweeps/{name}")) for name in names}
    right, both = ["clusters_right"], ["all_counts_right", "snr_db"]
    parts = [
        row | {"data": f"`{family}`"}
        for family in ("five", "crossing", "dimensions")
        for row in found[f"parts_{family}"]
    ]
    steps = {(row["case"], row["data"]): float(row["iterations_mean"]) for row in parts}
    header, *body = crossed(parts, "case", "data", both)
    return {
        "initial_clusters": crossed(
            found["initial_clusters"], "model.method", "model.initial_clusters", right
        ),
        "split_threshold": crossed(
            found["split_threshold"], "model.split_threshold", "model.method", right
        ),
        "gaussians": [
            ["Gaussians", *(row["model.gaussians"] for row in found["gaussians"])],
            ["SNR (dB)", *(spread(row, "snr_db", 1) for row in found["gaussians"])],
        ],
        "noise_and_rows": crossed(found["noise_and_rows"], "data.noise", "data.rows", both),
        "parts": [
            ["Case", *header[1:]],
            *(
                [
                    case,
                    *(
                        f"{cell}; {steps[case, data]:.0f}"
                        for cell, data in zip(cells, header[1:], strict=True)
                    ),
                ]
                for case, *cells in body
            ),
        ],
    }


def kept() -> dict[str, tuple[Table, str]]:
    """The files that git keeps."""
    for name, files in KEPT.items():
        keep(run(name, name), *files)
    return {}


def swept() -> dict[str, tuple[Table, str]]:
    """The sweeps' tables, with their seeds."""
    folders = {"parts": "parts_five"}
    return {
        name: (table, seeds(RESULTS / f"vbica_{folders.get(name, name)}"))
        for name, table in sweeps().items()
    }


MAKERS: dict[str, Maker] = {
    "figures": kept,
    "paper": lambda: {"paper": (beside_paper(), "Means over 20 seeds, and 5 for experiment 3.")},
    "families": lambda: {"families": (families(), "Means over 10 seeds.")},
    "sweeps": swept,
}
