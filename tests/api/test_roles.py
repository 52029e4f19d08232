"""Every route, by role and by scope. A route that is added without a line here fails the first test."""

import pytest
from django.db import transaction
from django.urls import resolve

from apps.accounts import api as accounts
from apps.activity import api as activity
from apps.clusters import api as clusters
from apps.clusters.models import Cluster, Environment
from apps.exports import api as exports
from apps.handover import api as handover
from apps.imports import api as imports
from apps.imports.models import Import
from apps.plans import api as plans
from apps.plans.models import Pause
from apps.policies import api as policies
from apps.projects import api as projects
from apps.projects.models import Credential
from apps.rollouts import api as rollouts
from apps.secrets import api as secrets
from apps.versions import api as versions
from apps.versions.models import BumpRule, Cell
from tests.support.people import PASSWORD, Client, make_user
from tests.support.policies import stored_policies
from tests.support.projects import CONFIG_MAP, SHOP, WEB, cluster_files, post_files
from tests.support.rollouts import stored_rollout

# Who passes: the role that is needed, and the narrowest scope in which it is enough.
ANYONE = None
VIEW_CLUSTER, VIEW_PROJECT = ("viewer", "environment"), ("viewer", "project")
OPERATE_CLUSTER, OPERATE_PROJECT = ("operator", "environment"), ("operator", "project")
APPROVE_CLUSTER, OPERATE_ALL = ("approver", "environment"), ("operator", "everything")
ADMIN_CLUSTER, ADMIN_PROJECT, ADMIN_ALL = ("admin", "environment"), ("admin", "project"), ("admin", "everything")
ADMIN_ENVIRONMENT = ("admin", "environment", "not a project")

ROLES_WITH = {
    "viewer": {"viewer", "operator", "approver", "admin"},
    "operator": {"operator", "admin"},
    "approver": {"approver", "admin"},
    "admin": {"admin"},
}
SCOPES = ["environment", "project", "everything"]

PROJECT, CLUSTER, INSTANCE = "projects/shop/", "clusters/staging/", "clusters/staging/instances/web/"
CONNECTOR, MANAGER = "connectors/store/", "managers/staging/"
MAPPING = {"name": "staging", "cluster": "staging", "providers": [{"name": "app", "secret_name": "app"}]}
MAPPING_FILE = "{apiVersion: pilotage.dev/v1, kind: SecretManager, metadata: {name: staging, cluster: staging}}"
ARCHIVE = {"http": {"url": "http://127.0.0.1:9/shop.zip"}}
CELL = PREVIEW = 1000
STAGES = [{"name": "first", "clusters": ["staging"]}]
RULE, MODULE = {"text": "pack: no-latest-tag"}, "policy-modules/house/"
EXCEPTION = {"cluster": "staging", "kind": "Pod", "name": "a", "reason": "Why", "expires_at": "2000-01-01T00:00Z"}
LISTS = [
    "users",
    "grants",
    "tokens",
    "activity",
    "projects",
    "templates",
    "environments",
    "clusters",
    "instances",
    "plans",
    "rollouts",
    "pauses",
    "connectors",
    "managers",
    "managers/export",
    "secrets",
    "secrets/grid",
    "sources",
    "credentials",
    "versions",
    "skips",
    "bump-rules",
    "policies",
    "policy-modules",
    "policy-exceptions",
    "policy-findings",
    "policy-scans",
    "imports",
]
ROUTES = [
    *(("get", f"{name}/", None, ANYONE) for name in ["me", "secret-types", "policy-pack", *LISTS]),
    ("put", "me/password/", {"old_password": PASSWORD, "password": PASSWORD}, ANYONE),
    ("post", "tokens/", {"name": "ci"}, ANYONE),
    ("post", "kubeconfig/contexts/", {"kubeconfig": "no kubeconfig"}, ANYONE),
    ("post", "users/", {"username": "new"}, ADMIN_ALL),
    ("get", "users/admin/", None, ADMIN_ALL),
    ("patch", "users/admin/", {"password": PASSWORD}, ADMIN_ALL),
    ("post", "grants/", {"user": "admin", "role": "viewer", "project": "shop"}, ADMIN_ALL),
    ("delete", "grants/{grant}/", None, ADMIN_ALL),
    ("delete", "tokens/{token}/", None, ADMIN_ALL),
    ("post", "projects/", {"name": "new"}, ADMIN_ALL),
    ("get", PROJECT, None, VIEW_CLUSTER),
    ("patch", PROJECT, {"description": "New"}, OPERATE_PROJECT),
    ("delete", PROJECT, None, ADMIN_PROJECT),
    ("get", f"{PROJECT}revisions/", None, VIEW_CLUSTER),
    ("post", f"{PROJECT}revisions/", SHOP, OPERATE_PROJECT),
    ("get", f"{PROJECT}revisions/1/", None, VIEW_PROJECT),
    ("get", f"{PROJECT}export/", None, OPERATE_PROJECT),
    ("get", f"{PROJECT}files/", None, OPERATE_PROJECT),
    ("get", f"{PROJECT}files/kustodian.yaml", None, OPERATE_PROJECT),
    ("put", f"{PROJECT}files/notes.json", {}, OPERATE_PROJECT),
    ("delete", f"{PROJECT}files/kustodian.yaml", None, OPERATE_PROJECT),
    ("get", f"{PROJECT}templates/", None, VIEW_CLUSTER),
    ("post", f"{PROJECT}templates/", {"name": "new", "manifests": CONFIG_MAP}, OPERATE_PROJECT),
    ("get", f"{PROJECT}templates/web/", None, VIEW_CLUSTER),
    ("put", f"{PROJECT}templates/web/", {"manifests": CONFIG_MAP}, OPERATE_PROJECT),
    ("delete", f"{PROJECT}templates/web/", None, OPERATE_PROJECT),
    ("post", f"{PROJECT}charts/", {"name": "new", "repository": "none"}, OPERATE_PROJECT),
    ("post", "imports/", {}, ADMIN_ALL),
    *(("get", f"imports/{{import}}/{part}", None, ADMIN_ALL) for part in ("", "files/")),
    *(("post", f"imports/{{import}}/{verb}/", {}, ADMIN_ALL) for verb in ("read", "confirm")),
    ("delete", "imports/{import}/", None, ADMIN_ALL),
    *(("get", f"{CLUSTER}flux/{part}", None, VIEW_CLUSTER) for part in ("", "stream/", "archive/")),
    ("get", f"{CLUSTER}flux-kustomizations/", None, VIEW_CLUSTER),
    *(
        ("post", f"{CLUSTER}flux-kustomizations/flux-system/apps/{verb}/", None, OPERATE_CLUSTER)
        for verb in ("hand-over", "give-back")
    ),
    *((method, f"{CLUSTER}release/", None, ADMIN_CLUSTER) for method in ("post", "delete")),
    ("post", "environments/", {"name": "new"}, ADMIN_ALL),
    ("get", "environments/test/", None, VIEW_CLUSTER),
    ("patch", "environments/test/", {"description": "New"}, ADMIN_ALL),
    ("delete", "environments/test/", None, ADMIN_ALL),
    ("post", "clusters/", {"project": "shop", "name": "new"}, OPERATE_PROJECT),
    ("get", CLUSTER, None, VIEW_CLUSTER),
    ("patch", CLUSTER, {"region": "eu"}, OPERATE_CLUSTER),
    ("delete", CLUSTER, None, OPERATE_PROJECT),
    ("post", f"{CLUSTER}forget/", None, ADMIN_CLUSTER),
    ("put", f"{CLUSTER}environment/", {"environment": None}, ADMIN_ALL),
    ("get", f"{CLUSTER}nodes/", None, VIEW_CLUSTER),
    ("get", f"{CLUSTER}nodes/live/", None, VIEW_CLUSTER),
    ("get", f"{CLUSTER}nodes/check/", None, VIEW_CLUSTER),
    ("get", f"{CLUSTER}k0sctl/", None, OPERATE_CLUSTER),
    ("get", f"{CLUSTER}sign-in/", None, VIEW_CLUSTER),
    ("get", f"{CLUSTER}sign-in/authelia/", None, VIEW_CLUSTER),
    ("put", f"{CLUSTER}sign-in/authelia/delivery/", {"namespace": "auth"}, OPERATE_CLUSTER),
    ("delete", f"{CLUSTER}sign-in/authelia/delivery/", None, OPERATE_CLUSTER),
    ("put", f"{CLUSTER}credentials/", {"kubeconfig": "no kubeconfig"}, ADMIN_CLUSTER),
    ("put", f"{CLUSTER}credentials/", {"service_account": True}, ADMIN_ALL),
    ("delete", f"{CLUSTER}credentials/", None, ADMIN_CLUSTER),
    ("post", f"{CLUSTER}credentials/test/", None, OPERATE_CLUSTER),
    ("get", f"{CLUSTER}instances/", None, VIEW_CLUSTER),
    ("post", f"{CLUSTER}instances/", {"name": "new", "template": "web"}, OPERATE_CLUSTER),
    ("get", INSTANCE, None, VIEW_CLUSTER),
    ("put", INSTANCE, {"template": "web"}, OPERATE_CLUSTER),
    ("patch", INSTANCE, {"enabled": False}, OPERATE_CLUSTER),
    ("delete", INSTANCE, None, OPERATE_CLUSTER),
    ("put", f"{INSTANCE}overrides/greeting/", {"value": "hi"}, OPERATE_CLUSTER),
    ("delete", f"{INSTANCE}overrides/greeting/", None, OPERATE_CLUSTER),
    ("post", "plans/", {"cluster": "staging"}, OPERATE_CLUSTER),
    *(("get", f"plans/{{plan}}/{part}", None, VIEW_CLUSTER) for part in ("", "changes/", "steps/")),
    ("post", "plans/{plan}/approve/", None, APPROVE_CLUSTER),
    *(("post", f"plans/{{plan}}/{verb}/", None, OPERATE_CLUSTER) for verb in ("apply", "cancel", "rollback")),
    ("post", "plans/{plan}/emergency/", {"reason": "Why"}, ADMIN_ENVIRONMENT),
    ("post", "rollouts/", {"project": "shop", "stages": STAGES}, OPERATE_CLUSTER),
    *(("get", f"rollouts/{{rollout}}/{part}", None, VIEW_CLUSTER) for part in ("", "clusters/", "changes/")),
    ("post", "rollouts/{rollout}/approve/", {"review": "old"}, APPROVE_CLUSTER),
    ("post", "rollouts/{rollout}/emergency/", {"review": "old", "reason": "Why"}, ADMIN_ENVIRONMENT),
    *(
        ("post", f"rollouts/{{rollout}}/{verb}/", None, OPERATE_CLUSTER)
        for verb in ("pause", "resume", "abort", "rollback")
    ),
    ("post", "rollouts/{rollout}/skip/", {"cluster": "staging"}, OPERATE_CLUSTER),
    ("get", f"{PROJECT}stages/", None, VIEW_PROJECT),
    ("put", f"{PROJECT}stages/", {"stages": STAGES}, ADMIN_PROJECT),
    ("delete", f"{PROJECT}stages/", None, ADMIN_PROJECT),
    ("get", "environments/test/gates/", None, VIEW_CLUSTER),
    ("patch", "environments/test/gates/", {"approvals": 2}, ADMIN_ENVIRONMENT),
    ("post", f"{CLUSTER}window/accept-timezone/", None, ADMIN_ENVIRONMENT),
    *(("get", f"{CLUSTER}{part}/", None, VIEW_CLUSTER) for part in ("window", "pin", "compare/staging")),
    *((method, f"{CLUSTER}pin/", None, OPERATE_CLUSTER) for method in ("put", "delete")),
    ("put", f"{CLUSTER}pin/", {"revision": 1}, OPERATE_PROJECT),
    ("post", f"{CLUSTER}hotfix/", {"preview": PREVIEW}, OPERATE_PROJECT),
    *((method, f"{CLUSTER}hotfix/notes.json", None, OPERATE_PROJECT) for method in ("put", "delete")),
    ("post", f"{CLUSTER}promote/", {"to": ["staging"]}, OPERATE_CLUSTER),
    ("post", "pauses/", {"reason": "Why", "cluster": "staging", "instance": "web"}, OPERATE_CLUSTER),
    ("post", "pauses/", {"reason": "Why"}, OPERATE_ALL),
    ("delete", "pauses/{pause}/", None, OPERATE_CLUSTER),
    ("patch", f"{CLUSTER}automation/", {"apply_mode": "automatic"}, ADMIN_CLUSTER),
    *(("get", f"{CLUSTER}{part}/", None, VIEW_CLUSTER) for part in ("history", "inventory", "ignore-rules")),
    *(("post", f"{CLUSTER}{verb}/", None, OPERATE_CLUSTER) for verb in ("check", "repair")),
    ("post", f"{CLUSTER}ignore-rules/", {"field": "data"}, OPERATE_CLUSTER),
    ("delete", CLUSTER + "ignore-rules/{rule}/", None, OPERATE_CLUSTER),
    ("post", CLUSTER + "inventory/{item}/restart/", None, OPERATE_CLUSTER),
    ("get", CLUSTER + "inventory/{item}/log/", None, OPERATE_CLUSTER),
    *((method, f"{INSTANCE}release/", None, OPERATE_CLUSTER) for method in ("post", "delete")),
    ("post", "connectors/", {"name": "new", "type": "builtin"}, ADMIN_ALL),
    ("get", CONNECTOR, None, VIEW_CLUSTER),
    ("patch", CONNECTOR, {"refresh_seconds": 60}, ADMIN_ALL),
    ("delete", CONNECTOR, None, ADMIN_ALL),
    *(("get", f"{CONNECTOR}{part}/", None, ADMIN_ALL) for part in ("history", "names", "values")),
    ("post", f"{CONNECTOR}test/", None, ADMIN_ALL),
    ("post", f"{CONNECTOR}refresh/", None, OPERATE_CLUSTER),
    ("put", f"{CONNECTOR}values/db/", {"value": "new"}, ADMIN_ALL),
    *((method, f"{CONNECTOR}values/db/", None, ADMIN_ALL) for method in ("post", "delete")),
    ("post", "managers/", {"name": "new", "project": "shop", "environment": "test"}, ADMIN_CLUSTER),
    ("post", "managers/", {"name": "new", "project": "shop"}, ADMIN_PROJECT),
    ("post", "managers/import/", MAPPING_FILE, ADMIN_CLUSTER),
    *(("get", f"{MANAGER}{part}", None, VIEW_CLUSTER) for part in ("", "preview/", "history/")),
    ("put", MANAGER, MAPPING, ADMIN_CLUSTER),
    ("delete", MANAGER, None, ADMIN_CLUSTER),
    ("post", f"{MANAGER}bulk/", {"connector": "store", "dotenv": "NEW=new"}, ADMIN_CLUSTER),
    ("post", f"{MANAGER}bulk/", {"connector": "store", "path": ""}, ADMIN_CLUSTER),
    ("post", f"{MANAGER}bulk/", {"connector": "store", "addresses": []}, ADMIN_CLUSTER),
    ("put", f"{MANAGER}providers/app/", {"secret_name": "new"}, ADMIN_CLUSTER),
    ("put", f"{MANAGER}secrets/DB/", {"path": "new"}, ADMIN_CLUSTER),
    ("post", f"{MANAGER}injections/", {"instance": "new"}, ADMIN_CLUSTER),
    *(("delete", f"{MANAGER}{part}/", None, ADMIN_CLUSTER) for part in ("providers/app", "secrets/DB")),
    ("delete", MANAGER + "injections/{injection}/", None, ADMIN_CLUSTER),
    ("post", "secrets/refresh/", None, OPERATE_CLUSTER),
    ("get", f"{PROJECT}source/", None, VIEW_PROJECT),
    ("put", f"{PROJECT}source/", ARCHIVE, ADMIN_PROJECT),
    ("delete", f"{PROJECT}source/", None, ADMIN_PROJECT),
    ("post", f"{PROJECT}refresh/", None, OPERATE_PROJECT),
    *(("get", f"sources/{{source}}/{part}", None, VIEW_PROJECT) for part in ("", "revisions/")),
    ("post", "sources/{source}/refresh/", None, OPERATE_PROJECT),
    *((method, "sources/{source}/webhook/", None, ADMIN_PROJECT) for method in ("post", "delete")),
    ("post", "credentials/", {"name": "new", "address": "git.example", "password": "x"}, ADMIN_ALL),
    *((method, "credentials/git/", None, ADMIN_ALL) for method in ("get", "patch", "delete")),
    ("get", f"{PROJECT}previews/", None, VIEW_CLUSTER),
    ("post", f"{PROJECT}previews/", {"branch": "next"}, OPERATE_PROJECT),
    ("get", "previews/{preview}/", None, VIEW_PROJECT),
    ("get", f"{PROJECT}overrides/", None, OPERATE_PROJECT),
    *(("post", f"{PROJECT}overrides/{way}/", None, OPERATE_PROJECT) for way in ("patch", "push")),
    ("get", "versions/{cell}/", None, VIEW_CLUSTER),
    ("post", "versions/bump/", {"versions": [{"id": CELL}]}, OPERATE_CLUSTER),
    ("post", "versions/check/", None, OPERATE_CLUSTER),
    ("post", "versions/{cell}/skip/", {"version": "2"}, OPERATE_PROJECT),
    ("delete", "skips/{skip}/", None, OPERATE_PROJECT),
    ("post", "bump-rules/", {"up_to": "patch", "cluster": "staging"}, ADMIN_CLUSTER),
    ("post", "bump-rules/", {"up_to": "patch", "project": "shop"}, ADMIN_PROJECT),
    ("post", "bump-rules/", {"up_to": "patch"}, ADMIN_ALL),
    ("delete", "bump-rules/{bump_rule}/", None, ADMIN_CLUSTER),
    ("post", "policies/", {"name": "new", **RULE}, ADMIN_ALL),
    ("post", "policy-trials/", {"objects": CONFIG_MAP, **RULE}, ANYONE),
    ("get", "policies/tags/", None, ANYONE),
    ("get", "policies/shop:own/", None, VIEW_CLUSTER),
    ("put", "policies/tags/", RULE, ADMIN_ALL),
    ("delete", "policies/tags/", None, ADMIN_ALL),
    *(
        route
        for policy, needs in (("tags", ADMIN_ALL), ("shop:own", ADMIN_PROJECT))
        for route in (
            ("post", f"policies/{policy}/modes/", {"modes": {"test": "off"}}, needs),
            ("put", f"policies/{policy}/installations/staging/", None, needs),
            ("delete", f"policies/{policy}/installations/staging/", None, needs),
            ("post", "policy-exceptions/", {"policy": policy, **EXCEPTION}, needs),
        )
    ),
    ("delete", "policy-exceptions/{waiver}/", None, ADMIN_PROJECT),
    ("post", "policy-scans/", {"cluster": "staging"}, OPERATE_CLUSTER),
    ("post", "policy-modules/", {"name": "new", "code": "#" * 600_000}, ADMIN_ALL),
    *(("get", f"{MODULE}{part}", None, ANYONE) for part in ("", "installations/")),
    ("get", f"{MODULE}code/", None, ADMIN_ALL),
    ("put", MODULE, {"code": "#" * 600_000}, ADMIN_ALL),
    ("delete", MODULE, None, ADMIN_ALL),
    *((method, f"{MODULE}installations/staging/", None, ADMIN_ALL) for method in ("put", "delete")),
]


def status_of(client, method, path, body):
    """Make the call, and undo whatever it did."""
    with transaction.atomic():
        raw = {"content_type": "application/yaml"} if body is MAPPING_FILE else {}
        response = post_files(client, "shop", body) if body is SHOP else getattr(client, method)(path, body, **raw)
        transaction.set_rollback(True)
    return response.status_code


@pytest.fixture
def routes(api, admin, shop):
    injected = {"secrets": [{"name": "DB"}], "injections": [{"secret": "DB", "instance": "web"}]}
    api(admin).post("connectors/", {"name": "store", "type": "builtin", "projects": ["shop"]})
    [injection] = api(admin).post("managers/", MAPPING | injected).json()["injections"]
    staging = Cluster.objects.get(name="staging")
    web = staging.instances.get(name="web")
    Credential.objects.create(name="git", address="git.example", secrets={"password": "x"}).projects.add(shop)
    rows = {
        "source": shop.sources.create(settings=ARCHIVE),
        "preview": shop.previews.create(pk=PREVIEW, error="Not valid"),
        "cell": Cell.objects.create(pk=CELL, instance=web, name="tag", settings={"skip": []}),
        "skip": shop.skips.create(template="web", entry="tag", version="1"),
        "bump_rule": BumpRule.objects.create(cluster=staging, up_to="patch"),
        "waiver": stored_policies(staging)["waiver"],
        "import": Import.objects.create(subject="a.zip", name="mine", status="failed"),
        "grant": admin.grants.get(),
        "token": admin.tokens.get(),
        "plan": staging.plans.create(status="ready"),
        "pause": Pause.objects.create(cluster=staging, reason="Why"),
        "rule": staging.ignore_rules.create(field="spec"),
        "item": staging.inventory.create(version="v1", kind="ConfigMap", name="web", instance="web"),
    }
    rows["rollout"] = stored_rollout(rows["plan"])
    ids = {name: row.pk for name, row in rows.items()} | {"injection": injection["id"]}
    return [(method, path.format(**ids), body, needs) for method, path, body, needs in ROUTES]


def test_every_route_is_listed_and_needs_a_token(routes):
    apps = (accounts, activity, projects, clusters, secrets, versions, policies, plans, rollouts)
    apps += (imports, exports, handover)
    signed_instead = projects.sources.WebhookCall
    views = {each.callback.cls for app in apps for each in app.urlpatterns} - {signed_instead}
    served = {
        (view, method)
        for view in views
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(view, method)
    }

    assert {(resolve(f"/api/v1/{path}").func.cls, method) for method, path, *_ in routes} == served
    assert {status_of(Client(), *route[:3]) for route in routes} == {401}


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("role", ["viewer", "operator", "approver", "admin"])
def test_a_role_opens_just_its_routes(api, shop, routes, role, scope):
    where = {"project": {"project": shop}, "environment": {"environment": Environment.objects.get(name="test")}}
    client = api(make_user("caller", role, **where.get(scope, {})))

    for method, path, body, needs in routes:
        allowed = needs is ANYONE or (role in ROLES_WITH[needs[0]] and SCOPES.index(scope) >= SCOPES.index(needs[1]))
        allowed = allowed and (needs, scope) != (ADMIN_ENVIRONMENT, "project")
        status = status_of(client, method, path, body)
        assert (status not in (403, 404)) == allowed, f"{method} {path} answered {status}"


@pytest.mark.parametrize("scope", ["project", "environment"])
def test_to_an_admin_of_something_else_none_of_it_exists(api, upload, routes, scope):
    other = upload(WEB | cluster_files("edge", "web", environment="far"), project="other")
    where = other if scope == "project" else Environment.objects.get(name="far")
    client = api(make_user("caller", "admin", **{scope: where}))

    for method, path, body, _ in routes:
        if path.startswith((PROJECT, CLUSTER, CONNECTOR, MANAGER, "environments/test/")):
            assert status_of(client, method, path, body) == 404, f"{method} {path}"
    for name in LISTS:
        text = client.get(f"{name}/").text
        assert not any(hidden in text for hidden in ("shop", "staging", "production", "live", "store")), name


def test_a_grant_for_an_environment_shows_nothing_of_the_projects_other_clusters(api, admin, upload):
    upload(SHOP | cluster_files("production", "web", values={"undeclared": "x"}, environment="live"))
    api(admin).patch("clusters/production/instances/web/", {"values": {"greeting": "hi"}})
    client = api(make_user("caller", "operator", environment=Environment.objects.get(name="test")))

    answers = [client.get(f"{name}/") for name in (*LISTS, "projects/shop", "projects/shop/revisions")]
    answers.append(client.patch(INSTANCE, {"values": {"replicas": "many"}}))

    assert [answer.status_code for answer in answers if "production" in answer.text] == []
    assert client.get("clusters/production/").status_code == 404
    assert [each["name"] for each in client.get("clusters/").json()["results"]] == ["staging"]
