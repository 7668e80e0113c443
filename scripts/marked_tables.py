"""Rewrites the tables that a page of docs/ holds between `<!-- NAME -->` and `<!-- end -->`."""

from collections.abc import Sequence
from pathlib import Path

#: The header, then the rows.
Table = Sequence[Sequence[str]]

END = "<!-- end -->"


def markdown(table: Table) -> list[str]:
    """The table's lines."""
    header, *body = table
    return [f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *body)]


def rewrite(page: Path, name: str, table: Table, note: str = "") -> None:
    """Replaces the table marked `name`. A `note`, such as its number of seeds, goes below it."""
    mark, text = f"<!-- {name} -->\n", page.read_text(encoding="utf-8")
    before, _, rest = text.partition(mark)
    if text.count(mark) != 1 or END not in rest:
        raise ValueError(f"{page} must hold `{mark.strip()}` once, and `{END}` after it")
    lines = [*markdown(table), *(["", note] if note else []), rest[rest.index(END) :]]
    page.write_text(before + mark + "\n".join(lines), encoding="utf-8")
