"""An identity provider's file as a Secret in the cluster, with client secrets that show nowhere else."""

import base64

import yaml

from apps.clusters.inputs import previewed_inputs
from apps.clusters.models import Cluster
from pilotage.secrets.client_secrets import digest
from tests.support.mapping import add_connector, from_doppler, in_doppler, interval_passes, live_values, map_secrets
from tests.support.plans import App, config, deployment, secret
from tests.support.projects import cluster_files, template_files

MARKER = "s3cret-marker"
AWKWARD = f'{MARKER}"\n- !Env X {{{{ env "Y" }}}} ${{Z}} \\ é'
OIDC = {"provider": "authelia", "type": "oidc", "app_name": "web", "config": {"redirect_uris": ["https://web.test/cb"]}}


def deliver(site, provider):
    response = site.client.put(f"clusters/lab/sign-in/{provider}/delivery/", {"namespace": site.namespace})
    assert response.status_code == 200, response.json()


def assert_shown_nowhere(site, client, admin, caplog, provider):
    client.force_login(admin)
    plans = [each.path for each in site.quiet()]
    of_cluster = [
        f"clusters/lab/{each}/" for each in ("sign-in", f"sign-in/{provider}", f"instances/pilotage.{provider}")
    ]
    texts = [site.client.get(path).text for path in (*of_cluster, *plans, *(f"{each}changes/" for each in plans))]
    texts += [client.get(f"/{path}").text for path in (*of_cluster, *plans, "activity/", "secrets/")]
    assert [text for text in (*texts, caplog.text) if MARKER in text or "$pbkdf2" in text] == []


def test_authelia_gets_the_digest_of_a_mapped_secret_and_restarts_when_it_rotates(site, doppler, client, admin, caplog):
    def holds_digest_of(value):
        made = yaml.safe_load(live_values(site, "pilotage-authelia")["authelia.yml"])
        found = made["identity_providers"]["oidc"]["clients"][0]["client_secret"]
        return found == digest(value, base64.b64decode(f"{found.split('$')[3]}==", altchars=b"./"))

    doppler.secrets["shop/prd"] = store = {"WEB_CLIENT_SECRET": MARKER}
    add_connector(site, "doppler", doppler.config)
    volume = {"name": "clients", "secret": {"secretName": "pilotage-authelia"}}
    site.publish(web=App(config(), auth=OIDC), authelia=[deployment("authelia", pod={"volumes": [volume]})])
    deliver(site, "authelia")
    plan = site.plan()
    assert list(plan.causes) == ["pilotage.authelia"]
    assert "Map a secret called WEB_CLIENT_SECRET" in plan.causes["pilotage.authelia"]

    map_secrets(site, [from_doppler("WEB_CLIENT_SECRET")])
    plan = site.plan()
    assert "+ https://web.test/cb" in plan.edits("Secret pilotage-authelia")
    plan.apply()
    assert holds_digest_of(MARKER)
    site.assert_converged()

    store["WEB_CLIENT_SECRET"] = f"{MARKER}-2"
    (rotation,) = interval_passes(site)
    assert rotation.change("Deployment authelia")["restarts"]
    rotation.apply()
    assert holds_digest_of(f"{MARKER}-2")

    site.edit(secret("pilotage-authelia"), {"stringData": {"authelia.yml": "{}"}})
    assert site.check()["drift"] == "drifted"
    site.plan("clusters/lab/repair/").apply()
    assert holds_digest_of(f"{MARKER}-2")
    assert_shown_nowhere(site, client, admin, caplog, "authelia")


def test_authentik_gets_a_variables_secret_as_text_until_delivery_stops(site, doppler, client, admin, caplog):
    doppler.secrets["shop/prd"] = {"KEY": AWKWARD}
    add_connector(site, "doppler", doppler.config)
    settings = OIDC["config"] | {"client_secret": "${key}"}
    auth = OIDC | {"provider": "authentik", "type": "oauth2", "app_display_name": "$${WEB_CLIENT_SECRET}"}
    site.publish(web=App(config(), variables={"key": in_doppler("KEY")}, auth=auth | {"config": settings}))
    deliver(site, "authentik")
    site.plan().apply()

    made = yaml.load(live_values(site, "pilotage-authentik")["authentik-blueprint.yaml"], yaml.BaseLoader)
    provider, application = (each["attrs"] for each in made["entries"])
    assert (provider["client_secret"], application["name"]) == (AWKWARD, "${WEB_CLIENT_SECRET}")
    (app,) = site.client.get("clusters/lab/sign-in/").json()["apps"]
    assert (app["secret_name"], app["secret_source"], app["problem"]) == ("key", "variable", "")
    assert_shown_nowhere(site, client, admin, caplog, "authentik")

    assert site.client.delete("clusters/lab/sign-in/authentik/delivery/").status_code == 204
    plan = site.plan()
    assert "do not deliver the `auth` of web/app" in plan["notices"][0]
    plan.apply()
    assert site.live(secret("pilotage-authentik")) is None


def test_a_preview_cannot_read_an_override_through_auth(upload, api, admin):
    def files(**declared):
        auth = {"provider": "authelia", "type": "proxy", "app_name": "a", "external_host": "${host}"}
        lab = yaml.safe_load(cluster_files("lab", "web")["clusters/lab/cluster.yaml"])
        lab["spec"]["sign_in"] = {"authelia": {"namespace": "auth"}}
        template = template_files("web", {"name": "host", "default": "a.test", **declared}, auth=auth)
        return template | {"clusters/lab/cluster.yaml": yaml.safe_dump(lab)}

    calling_it_plain = upload(files()).revision
    upload(files(sensitive=True))
    api(admin).put("clusters/lab/instances/web/overrides/host/", {"value": MARKER})
    sign_in = previewed_inputs(Cluster.objects.get(), calling_it_plain).cluster.instances[0].kustomizations[0].sign_in
    assert (sign_in.manifest, "cannot take the secret host" in sign_in.problem) == ({}, True)
