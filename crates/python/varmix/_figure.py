"""A drawn figure."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    """One of a report's figures. A notebook shows it as a picture.

    >>> model.figures(X)["clusters"].svg[:4]
    '<svg'
    """

    svg: str = field(repr=False)
    png: bytes = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure as SVG or PNG, by the ending of `path`.

        >>> model.figures(X)["clusters"].save("clusters.png")
        """
        formats = {".svg": self.svg.encode(), ".png": self.png}
        path = Path(path)
        if path.suffix.lower() not in formats:
            raise ValueError(f"{path} must end in .svg or .png")
        path.write_bytes(formats[path.suffix.lower()])

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_png_(self) -> bytes:
        return self.png
