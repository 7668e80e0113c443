#!/usr/bin/env python3
"""Make clinc.npz, the sentence embeddings of CLINC150, in data/ or the folder that VARMIX_DATA names.

    python3 -m pip install numpy onnxruntime 'tokenizers>=1' huggingface_hub
    scripts/embed_clinc.py                   download the sentences and the model
    scripts/embed_clinc.py --from FOLDER     take data_full.json and domains.json from a folder

It takes the first 40 training sentences of each intent, and embeds them with all-MiniLM-L6-v2.
data/README.md gives the sources and licences.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from fetch_data import DataFile, FetchError, obtain, published

CLINC = "https://github.com/clinc/oos-eval/raw/828f809/data"
ORIGINALS = {
    "data_full.json": "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0",
    "domains.json": "b947b579d3b8e74b06f93b01083d8efaff2888b43a3e362533bd88a6e1211b3a",
}
#: The ONNX export of sentence-transformers/all-MiniLM-L6-v2.
MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = 40


def labelled(local: Path | None) -> list[tuple[str, str, str]]:
    """Each sentence with its intent and its domain."""
    data, domains = (
        json.loads(obtain(DataFile(name, sha256, published(CLINC, name, sha256)), local))
        for name, sha256 in ORIGINALS.items()
    )
    sentences: dict[str, list[str]] = {}
    for sentence, intent in data["train"]:
        sentences.setdefault(intent, []).append(sentence)
    return [
        (sentence, intent, domain)
        for domain in sorted(domains)
        for intent in sorted(domains[domain])
        for sentence in sentences[intent][:SENTENCES]
    ]


def embedded(sentences: list[str], model: str) -> Any:
    """The mean of each sentence's token vectors, at unit length."""
    import numpy as np
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    def file(name: str) -> str:
        return str(Path(model, name) if Path(model).is_dir() else hf_hub_download(model, name))

    tokenizer = Tokenizer.from_file(file("tokenizer.json")).compile()
    session, blocks = InferenceSession(file("onnx/model.onnx")), []
    for start in range(0, len(sentences), SENTENCES):
        encoded = tokenizer.encode_batch(sentences[start : start + SENTENCES])
        tokens = [own.ids[: sum(own.attention_mask)] for own in encoded]
        lengths = np.array([len(own) for own in tokens])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, dtype=np.int64)
        ids[mask] = np.concatenate(tokens)
        given = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": 0 * ids,
        }
        vectors = session.run(None, {need.name: given[need.name] for need in session.get_inputs()})[
            0
        ]
        sums = (vectors * mask[..., None]).sum(axis=1)
        blocks.append(sums / np.linalg.norm(sums, axis=1, keepdims=True))
    return np.concatenate(blocks).astype(np.float16)


def make(target: Path, local: Path | None, model: str) -> None:
    """Writes the file, whole or not at all."""
    import numpy as np

    sentences, intents, domains = zip(*labelled(local), strict=True)
    features = embedded(list(sentences), model)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as staging:
        whole = Path(staging) / target.name
        np.savez_compressed(whole, features=features, intent=intents, domain=domains)
        whole.replace(target)


def main() -> int:
    """Returns the exit status."""
    usual = os.environ.get("VARMIX_DATA") or Path(__file__).resolve().parents[1] / "data"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--from", dest="local", type=Path, metavar="FOLDER", help="local copies")
    parser.add_argument("--to", type=Path, default=usual, metavar="FOLDER", help="the data folder")
    parser.add_argument(
        "--model",
        default=MODEL,
        help="a hub name or folder with tokenizer.json and onnx/model.onnx",
    )
    options = parser.parse_args()
    target = options.to / "clinc.npz"
    if target.exists():
        print(f"{target}: already there")
        return 0
    try:
        make(target, options.local, options.model)
    except ImportError as error:
        packages = "numpy onnxruntime 'tokenizers>=1' huggingface_hub"
        print(f"error: {error}; run: python3 -m pip install {packages}", file=sys.stderr)
        return 1
    except (FetchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"{target}: made")
    return 0


if __name__ == "__main__":
    sys.exit(main())
