"""A rule as it is typed into a box. The package leaves this out, as the child process would wait for its imports."""

from pilotage.policy.kinds import PolicyError
from pilotage.project.places import Fields, Place
from pilotage.project.policies import read_policy
from pilotage.project.problems import InvalidProjectError, Problem, Report
from pilotage.project.schema.base import API_VERSION
from pilotage.project.schema.policy import PolicySpec
from pilotage.project.yaml_reader import read_documents

MAX_LENGTH = 256 * 1024
_MOST_SHOWN = 10


def read_spec(text: str) -> PolicySpec:
    """Read the YAML of a spec, or of a whole Policy. With nowhere to show a warning, an unknown key is refused too."""
    if len(text) > MAX_LENGTH:
        raise PolicyError(f"The rule is longer than {MAX_LENGTH:,} characters. Split it into several.")
    report = Report()
    try:
        places = read_documents("rule", text.encode(errors="replace"), report)
        if places == []:
            raise PolicyError("The rule is empty. Give it `match` and `validations`, or name a rule in `pack`.")
        for extra in (places or [])[1:]:
            report.add(extra.error("A second document starts here. Give each rule by itself."))
        policy = read_policy(as_document(places[0], "rule"), report) if places else None
    except InvalidProjectError as error:
        raise _refusal(error.problems) from None
    if policy is None or report.problems:
        raise _refusal(report.problems)
    return policy.document.spec


def as_document(place: Place, name: str) -> Place:
    """Give a bare spec the header that it lacks."""
    if not isinstance(place.data, Fields):
        raise PolicyError(f"Line {place.line}: A rule is a map, with keys such as `match` and `validations`.")
    document = place.data
    if document.keys().isdisjoint({"apiVersion", "kind", "metadata", "spec"}):
        document = Fields()
        document["spec"] = place.data
    metadata = Fields()
    metadata["name"] = name
    for key, value in {"apiVersion": API_VERSION, "kind": "Policy", "metadata": metadata}.items():
        document.setdefault(key, value)
    return Place(place.file, place.line, document)


def _refusal(problems: tuple[Problem, ...]) -> PolicyError:
    lines = [f"Line {each.line}: {each.message.removeprefix('spec.')}" for each in problems[:_MOST_SHOWN]]
    more = [f"There are {len(problems) - _MOST_SHOWN:,} more."] if len(problems) > _MOST_SHOWN else []
    return PolicyError("\n".join(lines + more))
