"""`python -m benchmarks.policies`"""

import sys

from benchmarks.__main__ import main

if __name__ == "__main__":
    main(["admission", "policies", *sys.argv[1:]], prog_name="python -m benchmarks.policies")
