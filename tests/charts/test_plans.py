"""Charts on a real API server: hooks, random values, secrets, and releases that Helm installed."""

import base64
from itertools import pairwise

import pytest

from apps.base import blobs
from apps.base.models import Blob
from pilotage.secrets.masking import MASK
from tests.plans.test_secrets import everything_shown_or_stored
from tests.support import plans
from tests.support.charts import config_map, helm, packed, secret
from tests.support.mapping import add_connector, in_doppler, interval_passes, live_values
from tests.support.plans import annotated, config, definition, deployment, job

WEB = {"web.yaml": deployment(image="app:{{ .Chart.Version }}")}
RANDOM = {"keys.yaml": secret(password="randAlphaNum 24")}


@pytest.fixture
def publish(site, repository):
    def publish(*arguments, also=(), **options):
        site.files = repository.template(*arguments, namespace={"default": site.namespace}, **options)
        return site.publish("web", *also, **dict(also))

    return publish


def hook(manifest, moments, **more):
    return annotated(
        manifest, {"helm.sh/hook": moments, **{f"helm.sh/hook-{k.replace('_', '-')}": v for k, v in more.items()}}
    )


def summed(template):
    """A Deployment whose pods have the checksum of another template, as many charts' do."""
    wanted = deployment()
    checksum = f'{{{{ include (print .Template.BasePath "/{template}") . | sha256sum }}}}'
    wanted["spec"]["template"]["metadata"]["annotations"] = {"checksum": checksum}
    return wanted


def step_names(plan):
    return [name.removeprefix("web/app").removeprefix(": ") for name in plan.steps if name.startswith("web/")]


def test_a_chart_sees_the_cluster_and_the_crds_that_the_plan_brings(site, repository, publish, group):
    has = '.Capabilities.APIVersions.Has "{}"'.format
    data = {"version": ".Capabilities.KubeVersion.Version", "jobs": has("batch/v1/Job"), "other": has("no.example/v1")}
    repository.add({"settings.yaml": config_map(**data, widgets=has(f"{group}/v1/Widget"))})

    publish(also={"crds": [definition(group)]}).plan().apply()

    version = site.kube.request("GET", "/version")["gitVersion"]
    assert site.live(config())["data"] == {"version": version, "jobs": "true", "other": "false", "widgets": "true"}
    site.assert_converged()


@pytest.mark.slow
def test_hooks_are_steps_of_their_event_in_order_of_weight(site, repository, publish):
    hooks = {
        "a.yaml": hook(job("migrate"), "pre-install,pre-upgrade", weight="5"),
        "b.yaml": hook(config("for-migrate"), "pre-install,pre-upgrade", weight="-1"),
        "c.yaml": hook(job("seed"), "post-install", delete_policy="hook-succeeded"),
        "d.yaml": hook(job("warm"), "post-upgrade,post-rollback"),
        "e.yaml": hook(job("smoke"), "test"),
        "f.yaml": hook(job("farewell"), "pre-delete"),
    }
    repository.add(WEB | hooks)
    repository.add(WEB | hooks, "1.1.0")

    install = publish().plan().apply()

    assert step_names(install) == [
        *("pre-install hooks of weight -1", "pre-install hook Job migrate", ""),
        *("post-install hook Job seed", "remove post-install hooks"),
    ]
    steps = list(install.steps.values())
    assert all(one["finished_at"] <= two["started_at"] for one, two in pairwise(steps))
    assert "delete hooks are never run: Job farewell" in " ".join(install["notices"])
    assert [bool(site.live(job(name))) for name in ("migrate", "seed", "warm", "smoke")] == [True, False, False, False]
    site.assert_converged()
    assert (site.check()["drift"], site.cluster["health"]) == ("none", "healthy")
    first_run = site.live(job("migrate"))["metadata"]["uid"]

    site.override("web", "version", "1.1.0")
    upgrade = site.plan().apply()

    assert upgrade["headline"].startswith("version 1.0.0 → 1.1.0")
    assert step_names(upgrade) == ["pre-upgrade hook Job migrate", "", "post-upgrade hook Job warm"]
    assert site.live(job("migrate"))["metadata"]["uid"] != first_run
    site.assert_converged()

    rollback = site.plan(f"{install.path}rollback/").apply()
    assert step_names(rollback) == ["", "post-rollback hook Job warm"]


@pytest.mark.slow
def test_a_hook_that_fails_stops_its_release_and_runs_again(site, repository, publish):
    repository.add(WEB | {"a.yaml": hook(job(state="{{ .Values.state }}"), "pre-install")})

    failed = publish("state: crash").plan().run()

    assert (failed["status"], site.live(deployment())) == ("failed", None)
    assert "migrate" in failed["error"]
    assert publish("state: fine").plan().apply().actions == {"Job migrate": "replace", "Deployment web": "create"}
    site.assert_converged()


@pytest.mark.slow
def test_a_hook_of_both_phases_runs_twice_and_leaves_with_its_instance(site, repository, publish):
    repository.add(WEB | {"a.yaml": hook(job(), "pre-install,post-install")})

    plan = publish().plan().apply()

    assert step_names(plan) == [
        "pre-install hook Job migrate",
        "remove pre-install hooks",
        "",
        "post-install hook Job migrate",
    ]
    site.assert_converged()
    removal = site.deploy(other=[config()])
    assert (removal.actions["Job migrate"], removal.actions["Deployment web"]) == ("delete", "delete")


@pytest.mark.slow
def test_random_values_are_explained_and_kept(site, repository, publish):
    certificate = '{{ $ca := genCA "ca" 1 }}' + secret("tls", crt="$ca.Cert", key="$ca.Key")
    chart = RANDOM | {"tls.yaml": certificate, "web.yaml": summed("keys.yaml")}
    chart["found.yaml"] = config_map(found='lookup "v1" "Secret" "a" "b" | len', version=".Chart.Version")
    repository.add(chart)
    repository.add(chart, "1.1.0")

    first = publish().plan().apply()

    random, lookup = first["notices"]
    assert "data.password of Secret keys" in random
    assert "`lookup`, which finds nothing" in lookup
    made = live_values(site), live_values(site, "tls")
    assert len(made[0]["password"]) == 24
    site.assert_converged()
    assert site.check()["drift"] == "none"
    assert publish(version="1.1.0").plan().apply().actions == {"ConfigMap settings": "update"}
    site.delete(plans.secret())
    assert site.plan().apply().actions == {"Secret keys": "create"}
    assert (live_values(site), live_values(site, "tls")) == made


@pytest.mark.slow
def test_a_random_field_that_is_made_anew_agrees_with_those_that_stay(site, repository, publish):
    url = secret("client", url='printf "db://%s@%s" $password .Values.host')
    repository.add({"keys.yaml": "{{ $password := randAlphaNum 20 }}" + url + "---\n" + secret(password="$password")})
    assert publish("host: first").plan().apply().change("Secret client")["warnings"] == []

    moved = publish("host: second").plan().apply()

    assert moved.actions == {"Secret client": "update"}
    assert "data.url is random in its chart" in moved.change("Secret client")["warnings"][0]
    assert live_values(site, "client")["url"] == b"db://%s@second" % live_values(site)["password"]
    site.assert_converged()


@pytest.mark.slow
def test_a_secret_reaches_the_cluster_alone_and_its_rotation_is_a_plan(site, repository, publish, doppler, caplog):
    values = ["marker-old-4f1c", "marker-new-9a7e"]
    doppler.secrets["shop/prd"] = {"PASSWORD": values[0]}
    add_connector(site, "doppler", doppler.config)
    url = config_map(url='printf "db://%s@db" .Values.password')
    repository.add({"keys.yaml": secret(password=".Values.password"), "web.yaml": summed("keys.yaml"), "url.yaml": url})

    first = publish("password: ${password}", {"name": "password", **in_doppler("PASSWORD")}).plan().apply()

    assert f"+ url: db://{MASK}@db" in first.edits("ConfigMap settings")
    assert "is not a Secret" in first.change("ConfigMap settings")["warnings"][0]
    assert first.change("Deployment web")["warnings"] == []
    assert site.live(config())["data"] == {"url": f"db://{values[0]}@db"}
    checksum = site.live(deployment())["spec"]["template"]["metadata"]["annotations"]["checksum"]
    site.assert_converged()

    doppler.secrets["shop/prd"]["PASSWORD"] = values[1]
    (rotation,) = interval_passes(site)

    assert rotation.edits("Deployment web") == [
        f"- checksum: '{MASK} (old value)'",
        f"+ checksum: '{MASK} (new value)'",
    ]
    rotation.apply()
    assert live_values(site) == {"password": values[1].encode()}
    stored = everything_shown_or_stored(site, caplog) + str(blobs.get_many(Blob.objects.values_list("pk", flat=True)))
    hidden = [checksum, *values, *(base64.b64encode(each.encode()).decode() for each in values)]
    assert [each for each in hidden if each in stored] == []


def test_helm_s_words_on_a_real_secret_are_not_passed_on(repository, publish):
    repository.add(
        {"keys.yaml": secret(a=".Values.a") + '{{ if hasPrefix "marker" .Values.a }}{{ fail .Values.a }}{{ end }}'}
    )

    plan = publish("a: ${password}", {"name": "password", "default": "marker-71c2", "sensitive": True}).plan()

    assert "The value of the secret password makes the chart fail in templates/keys.yaml" in plan.causes["web"]
    assert "marker" not in str(plan)


@pytest.mark.slow
def test_a_release_that_helm_installed_is_adopted_as_it_runs(site, repository, publish, tmp_path):
    chart = RANDOM | {"web.yaml": summed("keys.yaml"), "a.yaml": hook(job(), "pre-install,pre-upgrade")}
    repository.add(chart)
    (tmp_path / "app.tgz").write_bytes(packed(chart))
    options = f"--kubeconfig={site.lab.kubeconfig_path}", f"--namespace={site.namespace}", "--create-namespace"
    helm(tmp_path, "install", "legacy", "app.tgz", *options)

    def running():
        web = site.live(deployment())
        return live_values(site), web["metadata"]["uid"], web["spec"], site.live(job())["metadata"]["uid"]

    before = running()

    plan = publish(chart={"release": "legacy"}).plan()

    assert plan.actions == {"Secret keys": "adopt", "Deployment web": "adopt"}
    assert all(each["confirmation"].endswith("unchanged") and not each["restarts"] for each in plan.changes)
    assert "delete secret -l owner=helm,name=legacy" in plan["notices"][-1]
    plan.apply()
    assert running() == before
    site.assert_converged()
