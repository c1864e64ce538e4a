"""The `bench` command.

Each module adds its commands to `app`. Their imports are lazy, which keeps `--help` quick.
Exit status: 0 done, 1 refused input, 2 wrong usage.
"""

import gc
import io
import logging
import sys
from importlib import import_module

from earbench.cli.app import app
from earbench.loaders.errors import InputError

_COMMAND_MODULES: tuple[str, ...] = (
    "benchmarks",
    "data",
    "running",
    "scoring",
    "audit",
    "publishing",
    "reproduce",
    "audio",
)

for _module in _COMMAND_MODULES:
    import_module(f"earbench.cli.{_module}")


def main() -> None:
    """Run the command line, turning refused input into a message and exit status 1."""
    # Importing makes many objects and no garbage, so collecting at the usual rate only costs time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow locale must not cost the report
    messages = logging.getLogger("earbench")
    messages.addHandler(logging.StreamHandler())
    messages.setLevel(logging.INFO)
    messages.propagate = False
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # spares the last collection, of objects that are about to go anyway
