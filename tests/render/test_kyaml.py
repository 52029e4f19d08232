import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilotage import kyaml


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("on", True),
        ("y", True),
        ("n", False),
        ("0755", 493),
        ("0o755", 493),
        ("089", 89),
        ("1e3", 1000),
        ("1.10", 1.1),
        ("1:30", "1:30"),
        ("2024-01-01", "2024-01-01"),
        ("=", "="),
        ("<<", "<<"),
        ("~", None),
        ("'on'", "on"),
        ("!!str 1", "1"),
        ("!!python/name:os.getcwd x", "x"),
        pytest.param("9" * 5000, "9" * 5000, id="digits"),
    ],
)
def test_it_types_scalars_as_kubectl_does(text, value):
    [document] = kyaml.load_all(f"key: {text}")
    assert (type(document["key"]), document["key"]) == (type(value), value)


def test_keys_are_text():
    assert kyaml.load_all("{80: a, on: b}") == [{"80": "a", "true": "b"}]


def test_anchors_may_be_redefined_and_merged():
    [document] = kyaml.load_all("a: &x {p: 1, q: 1}\nb: {q: 2, <<: *x}\nc: &x [3]\nd: *x")
    assert document == {"a": {"p": 1, "q": 1}, "b": {"p": 1, "q": 2}, "c": [3], "d": [3]}
    assert document["c"] is not document["d"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_files_as_editors_save_them(encoding):
    text = "---\r\n# note\r\n---\r\nname: café\r\ntext: |\r\n  a\r\n---\r\n"
    assert kyaml.load_all(text.encode(encoding)) == [{"name": "café", "text": "a\n"}]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
DEEP_BY_ALIAS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("a: 1\nb: hunter2: 3", 2, "not valid YAML"),
        ("hunter2: 1\nhunter2: 2", 2, "already in the same map"),
        ("a: *hunter2", 1, "no finished anchor"),
        ("a: &hunter2 [*hunter2]", 1, "no finished anchor"),
        ("a: {{ hunter2 }}", 1, "key must be text"),
        ("a:\n\tb: hunter2", 2, "not tabs"),
        ("a:\u00a0hunter2\nb: c", 2, "no-break spaces"),
        ("```yaml\na: hunter2", 1, "Markdown fence"),
        ("args: [hunter2, ${v}]", 1, "in quotes"),
        ("a: .inf", 1, "no JSON form"),
        ("<<: hunter2", 1, "takes a map"),
        (b"a: 1\nb: hunter2\xe9 x\n", 2, "not UTF-8"),
        pytest.param("- " * 101 + "x", 1, "100 levels", id="deep"),
        pytest.param("[" * 200_000, 1, "nest", id="very deep"),
        pytest.param(DEEP_BY_ALIAS, 100, "100 levels", id="deep by alias"),
        pytest.param("a: [" + ":${" * 100_000, 1, "not valid YAML", id="long line"),
        pytest.param(BOMB, 7, "aliases add more than", id="bomb"),
    ],
)
def test_it_refuses_by_line_without_quoting(source, line, cause):
    with pytest.raises(kyaml.YamlError, match=cause) as caught:
        kyaml.load_all(source)
    assert caught.value.line == line
    assert "hunter2" not in str(caught.value)


def test_it_dumps_for_reading():
    long = "word " * 40 + "end"
    text = kyaml.dump({"script": "a\nb\n", "long": long, "like": ["y", "1e3", "089", "é"]})
    assert text == f'like:\n- "y"\n- "1e3"\n- "089"\n- é\nlong: {long}\nscript: |\n  a\n  b\n'


@pytest.mark.parametrize("text", ["a \nb\n", "a\n\tb\n", "ship 🚢\nit\n"])
def test_awkward_text_is_a_literal_block_too(text):
    dumped = kyaml.dump({"k": text})
    assert dumped == "k: |\n" + "".join(f"  {line}\n" for line in text.splitlines())


def test_spelling_can_be_kept():
    source = "a: 1.10\nb: on\nc: 089\nd: 0755\n"
    assert kyaml.dump(kyaml.documents(source, kyaml.as_typed)[0].value) == source


TEXT = st.text() | st.text("0123456789.eExo_+-:yn<= \n\t#\r\x85")
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e9, 1e9) | TEXT


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.dictionaries(TEXT, SCALARS | st.lists(SCALARS, max_size=3), max_size=4))
def test_what_it_dumps_it_reads_back(value):
    assert kyaml.load_all(kyaml.dump(value)) == [value]
