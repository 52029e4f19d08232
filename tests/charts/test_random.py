"""What a chart makes up anew in each render, on a real API server."""

import base64

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from pilotage.render import chart_output
from tests.charts.parts import RANDOM, summed
from tests.support import plans
from tests.support.charts import config_map, secret
from tests.support.mapping import add_connector, in_doppler, live_values
from tests.support.plans import deployment

pytestmark = pytest.mark.slow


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


def test_a_random_field_that_is_made_anew_agrees_with_those_that_stay(site, repository, publish):
    url = secret("client", url='printf "db://%s@%s" $password .Values.host')
    repository.add({"keys.yaml": "{{ $password := randAlphaNum 20 }}" + url + "---\n" + secret(password="$password")})
    assert publish("host: first").plan().apply().change("Secret client")["warnings"] == []

    moved = publish("host: second").plan().apply()

    assert moved.actions == {"Secret client": "update"}
    assert "data.url is random in its chart" in moved.change("Secret client")["warnings"][0]
    assert live_values(site, "client")["url"] == b"db://%s@second" % live_values(site)["password"]
    site.assert_converged()


def test_a_value_stays_with_its_name_when_a_list_grows(site, repository, publish):
    tokens = [{"name": name, "value": "x{{ randAlphaNum 20 }}"} for name in "AB"]
    repository.add({"web.yaml": deployment(env=tokens)})
    repository.add({"web.yaml": deployment(env=[{"name": "NEW", "value": "a"}, *tokens])}, "1.1.0")
    publish().plan().apply()
    (before,) = site.live(deployment())["spec"]["template"]["spec"]["containers"]

    publish(version="1.1.0").plan().apply()

    assert site.live(deployment())["spec"]["template"]["spec"]["containers"][0]["env"][1:] == before["env"]


def test_a_secret_hidden_in_a_random_field_is_still_rotated(site, repository, publish):
    text = 'printf "auth: %s\\ncookie: %s" (printf "user:%s" .Values.password | b64enc) (randAlphaNum 20)'
    repository.add({"keys.yaml": secret(conf=text)})

    for password in ("first", "second"):
        publish("password: ${password}", {"name": "password", "default": password, "sensitive": True}).plan().apply()

    assert base64.b64encode(b"user:second") in live_values(site)["conf"]


def test_a_certificate_follows_its_host_and_a_hash_its_password(site, repository, publish):
    pair = "{{ $c := genSelfSignedCert .Values.host nil (list .Values.host) 30 }}"
    login = secret(auth='htpasswd "admin" .Values.password', token="randAlpha 20")
    login += "---\n" + secret("other", auth='htpasswd "admin" (randAlpha 20)', signing='genPrivateKey "ecdsa"')
    repository.add({"keys.yaml": login, "tls.yaml": pair + secret("tls", crt="$c.Cert", key="$c.Key")})
    publish("{password: first, host: a.example}").plan().apply()
    unrelated = live_values(site, "other")

    assert publish("{password: second, host: a.example}").plan().actions == {"Secret keys": "update"}
    host = {"name": "host", "sensitive": True}
    for name in ("c.example", "b.example"):
        moved = publish('{password: second, host: "${host}"}', host | {"default": name}).plan().apply()

    assert (moved.actions, live_values(site, "other")) == ({"Secret tls": "update"}, unrelated)
    made = live_values(site, "tls")
    certificate = x509.load_pem_x509_certificate(made["crt"])
    assert certificate.subject.rfc4514_string() == "CN=b.example"
    assert certificate.public_key() == serialization.load_pem_private_key(made["key"], None).public_key()


@pytest.mark.parametrize("tick", [1, 2])
def test_the_clock_is_never_taken_for_a_secret(repository, publish, monkeypatch, tick):
    real, times = chart_output.run, [*["1"] * tick, "2", "2", "2", "2"]

    def run(package, release, values, **options):
        return real(package, release, values | {"now": times.pop(0) if times else "3"}, **options)

    monkeypatch.setattr(chart_output, "run", run)
    repository.add({"keys.yaml": secret(a=".Values.a"), "time.yaml": config_map(at=".Values.now")})

    plan = publish("a: ${password}", {"name": "password", "default": "marker-71c2", "sensitive": True}).plan().apply()

    assert "makes up data.at of ConfigMap settings" in plan["notices"][0]


def test_a_value_that_is_no_longer_given_stays_as_it_runs(site, repository, publish):
    repository.add({"keys.yaml": secret(password=".Values.password | default (randAlphaNum 20)", token="randAlpha 20")})

    def given(password):
        return publish("password: ${password}", {"name": "password", "default": password, "sensitive": True}).plan()

    given("marker-71c2").apply()

    assert given("")["status"] == "empty"
    assert live_values(site)["password"] == b"marker-71c2"


def test_an_empty_value_in_a_store_that_the_chart_replaces_is_refused(site, repository, publish, doppler):
    doppler.secrets["shop/prd"] = {"PASSWORD": ""}
    add_connector(site, "doppler", doppler.config)
    repository.add({"keys.yaml": secret(password=".Values.password | default (randAlphaNum 20)")})

    plan = publish("password: ${password}", {"name": "password", **in_doppler("PASSWORD")}).plan()

    assert "changes data.password of Secret keys in a way that cannot be planned" in plan.causes["web"]
