"""`python -m benchmarks.versions`"""

import sys

from benchmarks.__main__ import main

if __name__ == "__main__":
    main(["tags", "index", *sys.argv[1:]], prog_name="python -m benchmarks.versions")
