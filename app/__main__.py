"""`python -m app`, and the start of the desktop bundle."""

import multiprocessing
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()  # a bundled worker starts here too, and goes no further

    from app.cli import main

    sys.exit(main())
