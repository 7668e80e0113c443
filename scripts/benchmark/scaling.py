"""varmix against itself: more threads, and more data."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from measure import COST, ROOT, Bench, Floats, Tables, against, cost
from vbica_cases import mixture, with_gaps


def _pool(folder: Path) -> Path:
    """1,000 classes of 20 items in 32 features, each class with its own shares of 8 Gaussians."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(8, 0.5), 1000)
    themes = np.concatenate([rng.choice(8, 20, p=row) for row in shares])
    features = rng.normal(size=(8, 32))[themes] + rng.normal(size=(len(themes), 32))
    path = folder / "pool.npz"
    arrays = {"features": features, "class": np.repeat(np.arange(1000), 20)}
    np.savez(path, allow_pickle=False, **arrays)
    return path


def _long(rows: int) -> Floats:
    return mixture([2, 3, 4, 6], rows // 4, columns=20)


def measure_rows(bench: Bench) -> Tables:
    """Ten times the rows, and then gaps in them."""
    large = _long(1_000_000)
    cases = {
        "100,000 rows of 20 columns": _long(100_000),
        "A million rows (160 MB)": large,
        "The same with 20% gaps": with_gaps(large, 0.2),
    }
    runs = [bench.once("vbica", "fit", bench.save("rows", rows))[0] for rows in cases.values()]
    ratios = ["", *(against(*pair) for pair in pairwise(runs))]
    lines = [
        [name, *cost(run), ratio] for name, run, ratio in zip(cases, runs, ratios, strict=True)
    ]
    return {"rows": [["Table", *COST, "Times the line above"], *lines]}


def measure(bench: Bench) -> Tables:
    """Each piece of work on one thread, and the larger ones on two as well."""
    large = bench.save("large", _long(1_000_000))
    tasks = ["ldcc", "fit", _pool(bench.folder), "--set"]
    five = ROOT / "experiments" / "families" / "five.toml"
    cases: list[tuple[str, list[object], list[int]]] = [
        ("`vbica fit`, a million rows (160 MB)", ["vbica", "fit", large], [1, 2]),
        ("`ldcc fit`, 20,000 tasks of 32 features", [*tasks, "sample.count=20000"], [1]),
        ("`ldcc fit`, 200,000 tasks", [*tasks, "sample.count=200000"], [1, 2]),
        ("A sweep of 20 runs of `five`", [five, "--set=sweep.repeats=20"], [1, 2]),
    ]
    table = [["Work", "Threads", *COST]]
    for work, arguments, counts in cases:
        for threads in counts:
            run = replace(bench, threads=threads).command(*arguments)[0]
            table.append([work, str(threads), *cost(run)])
    return {"scaling": table}
