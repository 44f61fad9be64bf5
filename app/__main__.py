"""`python -m peanoseg.app`, the same as the `peanoseg` command."""

import sys

from .cli import main

sys.exit(main())
