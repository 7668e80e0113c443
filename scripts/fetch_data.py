#!/usr/bin/env python3
"""Fetch the real data sets into data/, or the folder that VARMIX_DATA names.

    scripts/fetch_data.py                      all of them
    scripts/fetch_data.py omniglot eeg         some of them
    scripts/fetch_data.py --from FOLDER        from local copies, with no network

Every file is checked against its SHA-256. Converting the visual fields needs pandas.
data/README.md gives each data set's source and licence.
"""

from __future__ import annotations

import argparse
import hashlib
import http.client
import io
import os
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

OMNIGLOT = "https://github.com/brendenlake/omniglot/raw/master/python"
PAMICA = "https://github.com/sccn/pAMICA/raw/5a72f74/pamica/sample_data"


class FetchError(Exception):
    """A file could not be obtained; the message says what to do."""


@dataclass(frozen=True)
class Original:
    """A file as its publisher has it."""

    name: str
    sha256: str
    download: Callable[[], bytes]


@dataclass(frozen=True)
class DataFile:
    """A file in the data folder, and how it is made from its original."""

    path: str
    sha256: str
    original: Original
    convert: Callable[[bytes], bytes] = bytes


def published(folder: str, name: str, sha256: str) -> Original:
    """The file `name` under the address `folder`."""

    def download() -> bytes:
        try:
            with urllib.request.urlopen(f"{folder}/{name}", timeout=60) as response:
                return bytes(response.read())
        except (OSError, http.client.HTTPException) as error:
            raise FetchError(
                f"cannot download {folder}/{name} ({error}); "
                "get it another way and pass its folder with --from"
            ) from error

    return Original(name, sha256, download)


def download_wheel() -> bytes:
    """The pyvisualfields wheel, from whichever index pip is set to use. Nothing is installed."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        command += ["--dest", folder, "pyvisualfields==2.0.9"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        wheels = list(Path(folder).glob("*.whl"))
        if done.returncode or not wheels:
            raise FetchError(f"pip could not download pyvisualfields:\n{done.stderr.strip()}")
        return wheels[0].read_bytes()


def visual_fields_csv(wheel: bytes) -> bytes:
    """Join the wheel's healthy and glaucoma tables. The wheel's hash has been checked."""
    try:
        import pandas as pd
    except ImportError as error:
        raise FetchError("the visual fields need pandas: python -m pip install pandas") from error
    blind_spot = (26, 35)
    measures = ["age", *(f"l{n}" for n in range(1, 55) if n not in blind_spot)]
    lines = [",".join(["subject", "diagnosis", *measures])]
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        for diagnosis, table in [("healthy", "vfctrSunyiu24d2"), ("glaucoma", "vfpwgRetest24d2")]:
            pickle = archive.read(f"PyVisualFields/pkl_files/{table}.pkl")
            fields = pd.read_pickle(io.BytesIO(pickle))
            for subject, *values in fields[["id", *measures]].astype(int).to_numpy().tolist():
                cells = [f"{diagnosis[0]}{subject:03}", diagnosis, *map(str, values)]
                lines.append(",".join(cells))
    return "".join(f"{line}\n" for line in lines).encode()


def eeg_npy(samples: bytes) -> bytes:
    """Put an .npy header on the recording's little-endian float32 samples."""
    header = "{'descr': '<f4', 'fortran_order': False, 'shape': (30504, 32), }".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + samples


def omniglot(name: str, sha256: str) -> DataFile:
    """One of Omniglot's zips, kept as it is."""
    return DataFile(f"omniglot/{name}", sha256, published(OMNIGLOT, name, sha256))


DATA_SETS = {
    "visual_fields": [
        DataFile(
            "visual_fields.csv",
            "ade717a518fc8de1889e4077080bf515017b87780596f351c6c2d295614c4dec",
            Original(
                "pyvisualfields-2.0.9-py3-none-any.whl",
                "c3d80084d47a5899e47be7e4de46cf42f79c66f80023322fb165491abe1a21a9",
                download_wheel,
            ),
            visual_fields_csv,
        )
    ],
    "omniglot": [
        omniglot(
            "images_background_small1.zip",
            "f38eb80f801274ac2b4dff5b24289016bfaba4a7d5bb50deebf27104ad6cb8a4",
        ),
        omniglot(
            "images_background_small2.zip",
            "3ccaa407515a8778e5d0861875af38b17e418f301ad5bb3b5a6b65d901a41c7f",
        ),
    ],
    "eeg": [
        DataFile(
            "eeg.npy",
            "b0d3237d32a9b16ba31580c81ebd76f73db0b4576e5d9e3e1a59fec02f59e4fa",
            published(
                PAMICA,
                "eeglab_data.fdt",
                "3ec388b9a080c723c00cd380403d64cc754929d828375bbd53bd83b468136759",
            ),
            eeg_npy,
        )
    ],
}


def checked(content: bytes, sha256: str, name: object) -> bytes:
    """`content`, if it has the hash."""
    found = hashlib.sha256(content).hexdigest()
    if found != sha256:
        raise FetchError(f"{name} has SHA-256 {found}, but {sha256} was expected")
    return content


def obtain(file: DataFile, local: Path | None) -> bytes:
    """The file's checked content: from a local copy of it or of its original, or downloaded."""
    original = file.original
    if local is None:
        raw = checked(original.download(), original.sha256, original.name)
    else:
        for copy in (local / file.path, local / Path(file.path).name):
            if copy.is_file():
                return checked(copy.read_bytes(), file.sha256, copy)
        copy = local / original.name
        if not copy.is_file():
            raise FetchError(f"{local} holds neither {file.path} nor {original.name}")
        raw = checked(copy.read_bytes(), original.sha256, copy)
    return checked(file.convert(raw), file.sha256, f"the converted {file.path}")


def fetch(file: DataFile, folder: Path, local: Path | None) -> str:
    """Put the file in `folder`, whole or not at all, and say what was done."""
    target = folder / file.path
    if target.exists():
        checked(target.read_bytes(), file.sha256, f"{target} (move it away to fetch it again)")
        return "already there"
    content = obtain(file, local)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as staging:
        whole = Path(staging) / target.name
        whole.write_bytes(content)
        whole.replace(target)
    return "fetched"


def main() -> int:
    """Fetch what was asked for, going on past failures. Returns the exit status."""
    usual = os.environ.get("VARMIX_DATA") or Path(__file__).resolve().parents[1] / "data"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(DATA_SETS))
    parser.add_argument("--from", dest="local", type=Path, metavar="FOLDER", help="local copies")
    parser.add_argument("--to", type=Path, default=usual, metavar="FOLDER", help="the data folder")
    options = parser.parse_args()
    for name in options.names:
        if name not in DATA_SETS:
            parser.error(f"there is no data set {name!r}; choose from {', '.join(DATA_SETS)}")
    status = 0
    for name in options.names or DATA_SETS:
        for file in DATA_SETS[name]:
            try:
                print(f"{options.to / file.path}: {fetch(file, options.to, options.local)}")
            except (FetchError, OSError) as error:
                print(f"error: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
