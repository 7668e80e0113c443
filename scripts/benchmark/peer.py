"""Runs one peer in a process of its own and prints its figures: peer.py MODULE FUNCTION PATH..."""

import importlib
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    module, function, *paths = sys.argv[1:]
    print(json.dumps(getattr(importlib.import_module(module), function)(*map(Path, paths))))
