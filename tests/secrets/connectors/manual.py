"""The manual's own examples, for tests to run."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def example(holding, page="extending.md"):
    """Return the one code block of a page that holds a text."""
    blocks = re.findall(r"```\w+\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    (block,) = (each for each in blocks if holding in each)
    return block
