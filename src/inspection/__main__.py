"""`python -m inspection` is the `inspection` command."""

import sys

from inspection.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
