#!/usr/bin/env bash
# Installs the peers into their own environment, measures them beside varmix, and rewrites the
# tables in docs/. Arguments go to scripts/benchmark/run.py (see --help).
set -euo pipefail
cd "$(dirname "$0")/.."

environment="${CARGO_TARGET_DIR:-target}/benchmark-environment"
[ -d "$environment" ] || python3 -m venv "$environment"
"$environment/bin/pip" install --quiet --requirement scripts/benchmark/requirements.txt
cargo build --quiet --bins --examples

# Settings that pin OpenBLAS to an older processor would slow the peers.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
PYTHONPATH=scripts exec "$environment/bin/python" scripts/benchmark/run.py "$@"
