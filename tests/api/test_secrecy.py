"""A marker is planted in every place that takes a secret, and looked for in every place that gives anything out."""

import base64

from django.contrib.admin import site
from django.db import connection
from django.urls import reverse

from tests.support.access import admin_token, edited
from tests.support.projects import cluster_files, post_files, template_files

MARKER = "planted-7f3a91"
INSTANCE = "clusters/staging/instances/web/"
SECRET = f"apiVersion: v1\nkind: Secret\nmetadata: {{name: web}}\nstringData: {{key: {MARKER}}}\n"
READS = [
    *("me", "users", "tokens", "activity", "projects", "projects/shop/revisions", "projects/shop/templates/web"),
    *("clusters", "clusters/staging", "instances", "clusters/staging/instances/web"),
]


def files(**values):
    version = {"name": "tag", "default": MARKER, "sensitive": True, "registry": {"image": "web"}}
    variables = [
        {"name": "password", "default": MARKER, "sensitive": True},
        {"name": "pin", "default": "1", "sensitive": True, "as": "number"},
        {"name": "stored", "type": "doppler", "secret": "KEY", "default": MARKER},
    ]
    instance = {"name": "web", "values": {"password": f"{MARKER}-instance", "pasword": MARKER, **values}}
    cluster = cluster_files("staging", instance, values={"password": MARKER, "stored": MARKER, "misspelt": MARKER})
    return template_files("web", *variables, manifest=SECRET, versions=[version]) | cluster


def raw_rows():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield (
                table,
                repr([[bytes(v) if isinstance(v, memoryview) else v for v in row] for row in cursor.fetchall()]),
            )


def admin_pages(client):
    for model in site._registry:
        prefix = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        yield client.get(reverse(f"{prefix}_changelist"))
        for row in model.objects.all()[:3]:
            yield client.get(reverse(f"{prefix}_change", args=[row.pk]))


def test_no_secret_reaches_an_answer_an_event_a_log_or_a_row(api, admin, client, upload, lab, caplog):
    upload(files())
    script = api(admin)
    token = script.post("tokens/", {"name": "ci"}).json()["token"]
    accepted = [
        script.put("clusters/staging/credentials/", {"kubeconfig": lab.kubeconfig}),
        script.put("clusters/staging/credentials/", {"kubeconfig": edited(lab.kubeconfig, user={"token": MARKER})}),
        script.post("clusters/staging/credentials/test/"),
        script.put(f"{INSTANCE}overrides/password/", {"value": f"{MARKER}-override"}),
        script.put(f"{INSTANCE}overrides/stored/", {"value": f"{MARKER}-override"}),
        script.patch(INSTANCE, {"values": {"password": f"{MARKER}-edit"}}),
        script.patch("clusters/staging/", {"values": {"password": f"{MARKER}-edit"}}),
        script.post("users/", {"username": "new", "password": MARKER}),
    ]
    refused = [
        script.put(f"{INSTANCE}overrides/pin/", {"value": MARKER}),
        script.patch(INSTANCE, {"values": {"pin": MARKER}}),
        script.put("clusters/staging/credentials/", {"kubeconfig": f"users: [token: {MARKER}"}),
        script.put("clusters/staging/credentials/", f'{{"kubeconfig": "{MARKER}', content_type="application/json"),
        script.put("projects/shop/templates/broken/", {"manifests": SECRET.replace("}\n", "\n")}),
        post_files(script, "shop", files(pin=MARKER)),
    ]
    client.force_login(admin)
    reads = [*(script.get(f"{path}/") for path in READS), *admin_pages(client)]

    assert {response.status_code for response in accepted + reads} == {200, 201}
    assert {response.status_code for response in refused} == {400}
    outputs = [(response.request["PATH_INFO"], response.text) for response in accepted + refused + reads]
    outputs += [("log", caplog.text), *raw_rows()]
    secrets = [MARKER, base64.b64encode(MARKER.encode()).decode()[:16], token, admin_token(lab)]
    assert [where for where, text in outputs if any(secret in text for secret in secrets)] == []
