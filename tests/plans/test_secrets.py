"""A Secret's values are in the cluster, and nowhere that Pilotage shows, logs or stores in the clear."""

import base64

from django.db import connection

from tests.support.plans import marked, secret

OLD, NEW = "marker-old-4f1c", "marker-new-9a7e"


def everything_shown_or_stored(site, caplog):
    texts = [caplog.text, str(site.listed("activity/")), str(site.inventory), str(site.cluster)]
    for plan in site.listed("plans/"):
        texts += [str(plan), *(str(site.listed(f"plans/{plan['id']}/{part}/")) for part in ("changes", "steps"))]
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            texts += [str(bytes(v) if isinstance(v, memoryview) else v) for row in cursor.fetchall() for v in row]
    return "\n".join(texts)


def assert_hidden(site, caplog):
    text = everything_shown_or_stored(site, caplog)
    assert "keys" in text
    assert [
        form for value in (OLD, NEW) for form in (value, base64.b64encode(value.encode()).decode()) if form in text
    ] == []


def test_a_diff_shows_which_keys_change_and_no_value(site, caplog):
    site.deploy(web=[secret(same=OLD, changed=OLD, dropped=OLD)])

    plan = site.deploy(web=[secret(same=OLD, changed=NEW)])

    assert plan.edits("Secret keys") == [
        "- changed: '******** (old value)'",
        "- dropped: '********'",
        "+ changed: '******** (new value)'",
    ]
    assert site.live(secret())["data"].keys() == {"same", "changed"}
    site.assert_converged()
    assert_hidden(site, caplog)


def test_adoption_drift_and_deletion_show_no_value(site, caplog):
    site.kubectl_apply(secret(password=OLD))

    assert site.deploy(web=[secret(password=NEW), secret("other", a="b")]).actions["Secret keys"] == "adopt"
    assert "annotations" not in site.live(secret())["metadata"]
    site.edit(secret(), {"stringData": {"password": OLD}})
    assert site.check()["drift"] == "drifted"
    assert site.inventory["Secret keys"]["drift"][0]["field"] == "data.password"
    assert_hidden(site, caplog)
    assert site.deploy(web=[secret("other", a="b")]).actions == {"Secret keys": "delete"}

    assert_hidden(site, caplog)


def test_a_refused_secret_is_not_quoted(site, caplog):
    site.make_namespace()
    invalid = [
        secret(password=NEW, port=5432),
        secret(**{".dockerconfigjson": NEW}) | {"type": "kubernetes.io/dockerconfigjson"},
        marked(secret(password=NEW), labels={"not a label": "x"}),
    ]

    for each in invalid:
        assert "keys" in site.publish(web=[each]).plan().causes["web"]

    assert_hidden(site, caplog)


def test_replacing_an_immutable_secret_shows_no_value(site, caplog):
    site.deploy(web=[secret(password=OLD) | {"immutable": True}])

    plan = site.deploy(web=[secret(password=NEW) | {"immutable": True}])

    assert plan.actions == {"Secret keys": "replace"}
    assert_hidden(site, caplog)
