"""The `varmix` command: the `experiments` program, without a Rust toolchain."""

import signal
import sys

from varmix import _native


def main() -> int:
    """Run the command line and return its exit status."""
    # Ctrl-C ends the process at once, as it does the binary's. Earlier results stay whole.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["varmix", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
