import json

import pytest

from pilotage.render.envsubst import SubstitutionError, UnsetVariableError, expand, parse, parse_declared

VALUES = {"v": "banana", "empty": "", "path": "a/b/c.tar.gz", "nested": "${v}"}


def substitute(text, values=VALUES):
    return "".join(expand(parse(text), values.get))


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("$v $(v) ${v}", "$v $(v) banana"),
        ("$${v} $$${v}", "${v} $banana"),
        ("${nested}", "${v}"),
        ("${empty:=a}${unset:-b}${v=c}", "abbanana"),
        ("${unset:=<${also:=${v}}>}", "<banana>"),
        ("${unset:=a\nb}", "a\nb"),
        ("${#v} ${v:2} ${v:1:2} ${v:1:-1}", "6 nana an anan"),
        ("${v^} ${v^^}", "Banana BANANA"),
        ("${v/a/o} ${v//a/} ${v/#b/B} ${v/%a/A}", "bonana bnn Banana bananA"),
        (r"${path//\//-}", "a-b-c.tar.gz"),
        ("${path#*/} ${path##*/} ${path%.*} ${path%%.*}", "b/c.tar.gz c.tar.gz a/b/c.tar a/b/c"),
        ("${v#[a-c]?} ${v#[z-a]} ${v#(}", "nana banana banana"),
    ],
)
def test_it_expands(text, result):
    assert substitute(text) == result


@pytest.mark.parametrize("text", ["${x}", "${x^^}", "${#x}", "${x%.txt}", "${v:=${x}}"])
def test_an_unset_variable_is_an_error_whatever_is_done_to_it(text):
    with pytest.raises(UnsetVariableError, match="variable x has"):
        substitute(text)


@pytest.mark.parametrize("text", ["${", "${}", "${v", "${v:=hunter2", "${v[hunter2]}", "${v/hunter2}", "${{ v }}"])
def test_a_malformed_reference_is_not_quoted(text):
    with pytest.raises(SubstitutionError) as caught:
        substitute(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ('kill $$; echo "${ARGS[@]}" ${HOME} $${HOME} ${{ x }} ${', None),
        ("${v[0]} ${v.name} ${vv}", None),
        ("${v} ${v^^} $${v}", "banana BANANA ${v}"),
        ("${NAME:-${v}}", "${NAME:-banana}"),
        ("${empty:-${HOME}}", "${HOME}"),
    ],
)
def test_only_declared_names_may_be_replaced(text, result):
    assert "".join(expand(parse_declared(text, VALUES), VALUES.get)) == (result or text)


def test_it_refuses_deep_nesting_and_runaway_results():
    with pytest.raises(SubstitutionError, match="nested more than"):
        substitute("${v:=" * 5000 + "}" * 5000)
    with pytest.raises(SubstitutionError, match="longer than"):
        substitute("${v//a/" * 10 + "a" + "}" * 10, {"v": "a" * 100})


def test_text_that_would_stall_a_backtracking_matcher_finishes():
    assert substitute("${v##" + "*a" * 50 + "b}", {"v": "a" * 20_000}) == "a" * 20_000
    assert parse_declared("$" * 200_000, VALUES) == ("$" * 200_000,)


def as_lines(text):
    """The command reads line by line, and ends each with a line feed."""
    return "".join(f"{line}\n" for line in text.splitlines())


@pytest.mark.corpus
def test_it_agrees_with_flux(corpus):
    cases = json.loads((corpus / "oracles" / "envsubst-oracle.json").read_text())["cases"]
    assert len(cases) > 250
    # Under these operators Flux lets an unset variable pass even when strict. For Pilotage it is an error.
    stricter = {"${v:1:2}", "${v/a/b}", "${v^^}", "${#v}"}
    for case in cases:
        text, values = case["template"], case["vars"]
        if case.get("error", "").startswith("panic") or text == "${u:=a\nb}":
            continue
        lookup = values.get if case["strict"] else lambda name, values=values: values.get(name, "")
        if "error" in case or (case["strict"] and not values and text in stricter):
            with pytest.raises(SubstitutionError):
                expand(parse(as_lines(text)), lookup)
        else:
            assert "".join(expand(parse(as_lines(text)), lookup)) == case["output"], case
