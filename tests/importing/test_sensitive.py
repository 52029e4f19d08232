"""Plain values that Flux puts in Secrets."""

import pytest

from pilotage.render.cluster import render_cluster
from pilotage.render.renderer import Renderer
from pilotage.render.unsealing import Unsealer
from tests.importing.trees import CACHE, Imported, config, ks, thing
from tests.render.test_sealing import KEYS

FILE = "clusters/home/apps.yaml"
SECRET = thing("Secret", "db", stringData={"a": "${PW}"})


def giving(name, value="hunter2"):
    return ks(name, postBuild={"substitute": {"PW": value, "ENCODED": "aGk="}})


def applied(imported):
    unsealer = Unsealer(KEYS, lambda references: {})
    objects = render_cluster(Renderer(imported.tree, CACHE), imported.resolved())
    unsealer.load(objects)
    return [unsealer.reveal(unsealer.pin(each).manifest) for each in objects]


@pytest.mark.parametrize("value", ["hunter2", "0123", '"a" b', "a$b: é"])
def test_one_that_only_secrets_take_is_masked_and_applied_as_before(value):
    secret = thing("Secret", "db", stringData={"a": "${PW}", "b": "x:${PW^^}"}, data={"c": "${ENCODED}"})
    imported = Imported({FILE: giving("web", value), "apps/web/a.yaml": secret})
    template, masked = "templates/web/template.yaml", applied(imported)

    assert [imported.spec("web").values[name].sensitive for name in ("PW", "ENCODED")] == [True, True]
    assert imported.listed == set()
    imported.edited({template: imported.tree[template].replace(b"sensitive: true", b"sensitive: false")})
    assert [each["data"] for each in imported.render().values()] == [each["data"] for each in masked]


def test_quotes_that_flux_drops_do_not_reach_the_secret():
    whole = Imported({FILE: giving("web", '"0123"'), "apps/web/a.yaml": SECRET})
    other = thing("Secret", "other", stringData={"a": "${PW^^}"})
    changed = Imported({FILE: giving("web", '"0123"'), "apps/web/a.yaml": [SECRET, other]})

    assert whole.spec("web").values["PW"].sensitive
    assert applied(whole)[0]["data"] == changed.render()["Secret default/db"]["data"] == {"a": "MDEyMw=="}
    assert "puts PW in a Secret, unmasked" in changed.said(FILE)


@pytest.mark.parametrize(
    "other", [config(a="${PW}"), thing("Secret", "${PW}"), thing("Secret", "a", data={"${PW}": ""})]
)
def test_one_that_is_shown_too_stays_plain_and_is_listed(other):
    imported = Imported({FILE: giving("web"), "apps/web/a.yaml": [SECRET, other]})

    assert (imported.spec("web").values["PW"].sensitive, len(imported.render())) == (False, 2)
    assert "puts PW in a Secret, and viewers see" in imported.said(FILE)


def test_one_that_another_instance_shows_is_listed():
    files = {FILE: [giving("db"), giving("web")], "apps/db/a.yaml": SECRET, "apps/web/a.yaml": config(a="${PW}")}

    assert "db puts PW in a Secret, and viewers see the same value in web" in Imported(files).said(FILE)
