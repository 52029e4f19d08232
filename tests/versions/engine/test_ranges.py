import json
import subprocess
import sys

import pytest

from pilotage.errors import PilotageError
from pilotage.versions.ranges import Semver, parse_range
from pilotage.versions.rules import check_constraint, check_pattern
from pilotage.versions.tags import read_semver


def satisfies(version, text, with_prereleases=False):
    read = read_semver(version)
    return parse_range(text, with_prereleases).admits(Semver.of(read.numbers, read.prerelease))


@pytest.mark.corpus
def test_ranges_agree_with_npm(corpus):
    cases = json.loads((corpus / "oracles" / "semver-oracle.json").read_text())
    wrong = [c for c in cases if satisfies(c["version"], c["range"], c["includePrerelease"]) != c["satisfies"]]
    assert cases
    assert wrong == []


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("^1.2", "1.9.0", "2.0.0"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("^0.0", "0.0.9", "0.1.0"),
        ("~1.2.3", "1.2.9", "1.3.0"),
        ("~> 1", "1.9.0", "2.0.0"),
        ("1.x || >= v3", "3.0.0", "2.0.0"),
        ("1.2 - 2", "2.9.9", "3.0.0"),
        (">1.2", "1.3.0", "1.2.9"),
        ("<=1.2", "1.2.9", "1.3.0"),
        ("*", "9.0.0", "9.0.0-rc.1"),
        (">=1.2.0-rc.1", "1.2.0-rc.2", "1.3.0-rc.2"),
        (">=1.2, <2", "1.5.0", "2.0.0"),
        (">=1,!=1.4.2", "1.4.3", "1.4.2"),
        ("!= 1.4.x", "1.5.0", "1.4.2"),
    ],
)
def test_range(text, inside, outside):
    assert satisfies(inside, text)
    assert not satisfies(outside, text)


def test_only_a_whole_upper_bound_admits_its_own_prereleases():
    assert [satisfies("2.0.0-rc.1", text, True) for text in ("<2.0.0", "<2", "^1.2.3")] == [True, False, False]


@pytest.mark.parametrize("text", ["latest", ">=", "1.2.3.4", "1 | 2", ">=1 && <2", "1 -", "^1.2-rc", "٣", "1" * 600])
def test_a_bad_range_gets_a_clause(text):
    with pytest.raises(PilotageError, match=r"^is not an npm range \(.+\)\. Write .*[^.]$"):
        check_constraint(text)


@pytest.mark.parametrize("text", ["(", r"(?<!a)\d", r"(a)\1", "(?=a)", "\ud800", "a" * 600])
def test_a_bad_pattern_gets_a_clause(text, capfd):
    with pytest.raises(PilotageError, match=r"^(is not|has over) .*[^.]$"):
        check_pattern(text)
    assert capfd.readouterr().err == ""


def test_what_the_project_loader_imports_needs_no_httpx():
    code = "import sys, pilotage.versions.verdicts, pilotage.versions.subjects; sys.exit('httpx' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
