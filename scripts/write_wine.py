#!/usr/bin/env python3
"""Write the tables of docs/tour.md into data/, from the wine data that comes with scikit-learn.

    wine.csv         178 wines: 13 measurements, and the `cultivar`
    wine_patchy.csv  the same with about a tenth of the cells removed, and the cultivar of one
                     wine in ten repeated as `known`

Forina and others measured the wines. They are in the UCI Machine Learning Repository (CC BY 4.0).
"""

import csv
from collections.abc import Iterable
from pathlib import Path

from sklearn.datasets import load_wine

CULTIVARS = ["A", "B", "C"]


def write(name: str, header: list[str], rows: Iterable[list[object]]) -> None:
    Path("data").mkdir(exist_ok=True)
    with Path("data", name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def main() -> None:
    wine = load_wine()
    names = [name.replace("/od315_of_diluted_wines", "") for name in wine.feature_names]
    wines = list(zip(wine.data.tolist(), (CULTIVARS[k] for k in wine.target), strict=True))
    write("wine.csv", [*names, "cultivar"], ([*cells, kind] for cells, kind in wines))
    patchy = (
        ["" if (3 * t + 7 * n) % 11 == 0 else cell for n, cell in enumerate(cells)]
        + [kind, kind if t % 10 == 0 else ""]
        for t, (cells, kind) in enumerate(wines)
    )
    write("wine_patchy.csv", [*names, "cultivar", "known"], patchy)


if __name__ == "__main__":
    main()
