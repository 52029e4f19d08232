"""What holds for all pages alike: who may open them, what they may load, and what they cost."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, resolve
from django.utils import timezone

from apps.accounts.actions import create_token
from apps.activity.models import Event
from apps.clusters.models import Cluster, Environment
from apps.imports.models import Import
from apps.plans.models import InventoryItem
from apps.policies.actions import add_rule, install_rule, set_modes
from apps.policies.models import Policy
from apps.projects.actions import create_project
from apps.projects.models import Credential
from apps.versions.models import BumpRule, Cell
from pilotage.policy.modes import Mode
from tests.support.people import make_user
from tests.support.policies import stored_policies
from tests.support.projects import SHOP, WEB, cluster_files, template_files
from tests.support.rollouts import stored_rollout

INSTANCE = "/clusters/staging/instances/web"
FOR_ANYONE = ["/", "/plans/", "/clusters/", "/instances/", "/projects/", "/templates/", "/activity/", "/accounts/"]
FOR_ANYONE += ["/accounts/password/", "/accounts/tokens/new/", "/secrets/", "/versions/", "/versions/rules/"]
FOR_ANYONE += ["/policies/", "/policies/new/", "/rollouts/", "/clusters/-/gates/", "/clusters/-/compare/"]
FOR_VIEWERS = [
    "/projects/shop/",
    "/projects/shop/revisions/",
    "/templates/shop/web/",
    *(f"/clusters/staging/{page}" for page in ("", "nodes/", "history/", "connection/", "drift/")),
    *(f"/clusters/staging/sign-in/{page}" for page in ("", "authelia/")),
    f"{INSTANCE}/",
    "/clusters/staging/moving/",
    *(f"/clusters/staging/export/{page}" for page in ("", "stream/", "archive/")),
    "/secrets/shop/password/",
    *(
        f"/projects/shop/{page}/"
        for page in ("stages", "sources", "sources/{source}", "previews", "previews/{preview}")
    ),
    "/versions/{cell}/",
    *(f"/policies/{{own_rule}}/{page}" for page in ("", "edit/")),
    "/plans/{plan}/",
    "/rollouts/{rollout}/",
    "/clusters/staging/revision/",
    "/plans/{plan}/changes/{change}/",
]
FOR_OPERATORS = [
    "/rollouts/{rollout}/abort/",
    "/rollouts/{rollout}/roll-back/",
    "/projects/shop/rollouts/new/",
    *(f"/clusters/staging/revision/{page}" for page in ("pin/", "unpin/", "new-file/", "previews/{preview}/")),
    *(f"/clusters/staging/revision/{page}/kustodian.yaml" for page in ("files", "remove-file")),
    *(
        f"/projects/shop/{page}/"
        for page in (
            "settings",
            "upload",
            "files",
            "new-file",
            "new-template",
            "new-chart",
            "overrides",
            "previews/new",
        )
    ),
    "/projects/shop/files/kustodian.yaml",
    "/projects/shop/remove-file/kustodian.yaml",
    "/projects/shop/revisions/1/export/",
    "/templates/shop/web/replace/",
    "/templates/shop/web/remove/",
    *(f"/clusters/staging/{page}/" for page in ("settings", "remove", "new-instance", "pause", "drift/rules/new")),
    *(f"/clusters/staging/{page}/" for page in ("k0sctl", "sign-in/authelia/deliver")),
    f"{INSTANCE}/pause/",
    "/objects/{item}/log/",
    f"{INSTANCE}/edit/",
    f"{INSTANCE}/remove/",
]
FOR_ADMINS = [
    "/plans/{plan}/emergency/",
    "/rollouts/{rollout}/emergency/",
    "/projects/shop/stages/remove/",
    "/clusters/-/gates/{environment}/",
    *(f"/projects/shop/{page}/" for page in ("delete", "follow", "sources/{source}/unfollow")),
    *(f"/clusters/staging/{page}/" for page in ("environment", "forget", "automation")),
    *(f"/clusters/staging/connection/{page}/" for page in ("context", "service-account", "remove")),
    *(f"/policies/{{own_rule}}/{page}/" for page in ("delete", "modes", "install", "exceptions/new")),
]
FOR_ADMINS_OF_EVERYTHING = [
    *(f"/projects/-/credentials/{page}" for page in ("", "-/new/", "git/", "git/delete/")),
    *(f"/policies/modules/{page}/" for page in ("new", "{module}/upgrade", "{module}/delete")),
    "/policies/{capability}/install/",
    *(f"/projects/-/import/{page}" for page in ("", "{import}/", "{import}/discard/", "{import}/files/")),
]
BUTTONS = [
    *(f"/rollouts/{{rollout}}/{verb}/" for verb in ("approve", "pause", "resume", "skip")),
    "/clusters/staging/accept-timezone/",
    *(f"/clusters/staging/moving/{verb}/" for verb in ("leave", "manage-again")),
    *(f"/clusters/staging/moving/flux/flux-system/apps/{verb}/" for verb in ("hand-over", "give-back")),
    *(f"/projects/shop/sources/{{source}}/{verb}/" for verb in ("refresh", "webhook", "webhook/remove")),
    *(f"/versions/{verb}/" for verb in ("{cell}/skip", "{cell}/skips/{skip}/remove", "rules/{bump_rule}/remove")),
    *(
        f"/plans/{{plan}}/{verb}/"
        for verb in ("approve", "apply", "cancel", "again", "undo", "roll-back", "roll-back/web")
    ),
    *(f"/clusters/staging/{verb}/" for verb in ("plan", "check", "connection/test", "repair")),
    *(f"{INSTANCE}/{verb}/" for verb in ("repair", "release", "manage")),
    "/clusters/staging/drift/rules/{rule}/remove/",
    "/clusters/staging/sign-in/authelia/stop/",
    "/objects/{item}/restart/",
    "/policies/{own_rule}/installations/{installation}/remove/",
    "/policies/exceptions/{waiver}/revoke/",
    "/pauses/{pause}/resume/",
    *(f"{INSTANCE}/{verb}/" for verb in ("enable", "disable", "overrides/greeting", "overrides/greeting/clear")),
]
TESTED_ELSEWHERE = {
    "accounts:login",
    "accounts:logout",
    "accounts:revoke_token",
    "projects:create",
    "clusters:create",
    "imports:read_again",
    "plans:pause_fleet",
    "policies:scan",
    "secrets:refresh",
    "versions:bump",
    "versions:check",
    "versions:create_rule",
}


def use_secrets(cluster):
    for instance in cluster.instances.all():
        for name in ("password", instance.name):
            fields = {"reference": {}, "state": "failing", "expires_at": timezone.now()}
            instance.secret_uses.get_or_create(name=name, defaults=fields)


@pytest.fixture
def filled(stored_plan):
    plan = stored_plan({})
    use_secrets(plan.cluster)
    project, web = plan.cluster.project, plan.cluster.instances.get(name="web")
    Credential.objects.create(name="git", address="git.example", secrets={"password": "x"})
    ids = {
        "source": project.sources.create(name="shared", settings={"http": {"url": "http://127.0.0.1:9/t.zip"}}).pk,
        "preview": project.previews.create().pk,
        "cell": Cell.objects.create(instance=web, name="tag", settings={"skip": []}).pk,
        "skip": project.skips.create(template="web", entry="tag", version="1").pk,
        "bump_rule": BumpRule.objects.create(cluster=plan.cluster, up_to="patch").pk,
        "import": Import.objects.create(subject="a.zip", name="mine", status="failed").pk,
        "plan": plan.pk,
        "rollout": stored_rollout(stored_plan({})).pk,
        "environment": plan.cluster.environment_id,
        "change": plan.changes.get().pk,
        "item": plan.cluster.inventory.create(kind="ConfigMap", name="web", instance="web").pk,
        "rule": plan.cluster.ignore_rules.create(field="data").pk,
        "pause": plan.cluster.pauses.create(reason="A freeze.").pk,
    }
    ids |= {name: row.pk for name, row in stored_policies(plan.cluster).items()}
    return lambda paths: [path.format(**ids) for path in paths]


def statuses(client, paths, method="get"):
    return {path: getattr(client, method)(path, follow=True).status_code for path in paths}


def test_no_page_is_left_out_of_these_tests():
    declared = {"home"} | {
        f"{app.namespace}:{name}"
        for app in get_resolver().url_patterns
        if isinstance(app, URLResolver) and not str(app.pattern)
        for name in app.reverse_dict
        if isinstance(name, str)
    }
    paths = FOR_ANYONE + FOR_VIEWERS + FOR_OPERATORS + FOR_ADMINS + FOR_ADMINS_OF_EVERYTHING + BUTTONS
    assert declared == {resolve(re.sub(r"\{\w+\}", "1", path)).view_name for path in paths} | TESTED_ELSEWHERE


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("viewer", []),
        ("approver", []),
        ("operator", FOR_OPERATORS),
        ("admin", FOR_OPERATORS + FOR_ADMINS + FOR_ADMINS_OF_EVERYTHING),
    ],
)
def test_a_role_opens_its_pages_and_no_others(client, filled, role, allowed):
    client.force_login(make_user(f"some-{role}", role))
    open_to_it = filled(FOR_ANYONE + FOR_VIEWERS + allowed)
    paths = filled(FOR_ANYONE + FOR_VIEWERS + FOR_OPERATORS + FOR_ADMINS + FOR_ADMINS_OF_EVERYTHING)
    assert statuses(client, paths) == {path: 200 if path in open_to_it else 403 for path in paths}


def test_a_viewer_changes_nothing(client, filled, viewer):
    client.force_login(viewer)
    paths = filled([*BUTTONS, *FOR_OPERATORS, *FOR_ADMINS, "/projects/-/new/", "/clusters/-/new/", "/pauses/new/"])
    paths += ["/clusters/staging/connection/", "/secrets/refresh/", "/versions/check/", "/versions/rules/new/"]
    paths += ["/policies/scan/", "/projects/shop/stages/", *filled(["/projects/-/import/{import}/read/"])]
    paths += filled(FOR_ADMINS_OF_EVERYTHING)
    events = Event.objects.count()
    assert statuses(client, paths, "post") == dict.fromkeys(paths, 403)
    assert Event.objects.count() == events


def test_a_role_in_another_project_finds_nothing_of_this_one(client, filled, admin):
    client.force_login(make_user("outsider", "admin", project=create_project(admin, "other")))
    pages, buttons = filled(FOR_VIEWERS + FOR_OPERATORS + FOR_ADMINS), filled(BUTTONS)
    assert statuses(client, pages) | statuses(client, buttons, "post") == dict.fromkeys(pages + buttons, 404)
    assert [path for path in FOR_ANYONE if "staging" in (text := client.get(path).text) or "shop" in text] == []


def test_a_role_in_one_environment_sees_no_other(visit, stored_plan):
    stored_plan({}, cluster="production")
    user = make_user("tester", "admin", environment=Environment.objects.get(name="test"))
    for path in [*FOR_ANYONE, "/projects/shop/", "/projects/shop/revisions/", "/templates/shop/web/"]:
        page = visit(user, path)
        assert (page.status, "production" in page.source) == (200, False), path
    assert visit(user, "/projects/shop/files/").status == 403


def test_nobody_gets_in_without_signing_in(client, filled):
    for path in filled(FOR_ANYONE + FOR_VIEWERS + FOR_OPERATORS + FOR_ADMINS + BUTTONS):
        assert client.get(path).url == f"/accounts/login/?next={path}"


def test_a_change_takes_a_post_with_its_csrf_token(visit, filled, admin):
    client, paths = visit(admin, "/").client, filled(BUTTONS)
    assert statuses(client, paths) == dict.fromkeys(paths, 405)
    assert statuses(client, paths, "post") == dict.fromkeys(paths, 403)
    assert "The form has expired" in client.post(paths[0]).text


def test_pages_hold_no_inline_code_and_allow_none(visit, filled, admin):
    for path in filled(FOR_ANYONE + FOR_VIEWERS):
        page = visit(admin, path)
        assert page.response["Content-Security-Policy"].startswith("default-src 'self';")
        assert page.html.select("script:not([src^='/static/']), style, [style], [onclick]") == []


def test_names_and_values_stay_text(visit, upload, admin):
    name = "<b>&\"?#%'é"
    upload(WEB | cluster_files(name, {"name": "web", "values": {"greeting": "<b>hi"}}, description="<b>"))
    fleet = visit(admin, "/clusters/")
    cluster = visit(admin, fleet.html.select_one("td a")["href"])
    instance = visit(admin, cluster.html.select_one("#instances td a")["href"])
    assert cluster.text("h1") == name
    assert "<b>hi" in instance.text("#value-greeting summary")
    assert [page.path for page in (fleet, cluster, instance, visit(admin, "/activity/")) if page.html.b] == []


@pytest.mark.parametrize("path", ["/clusters/%00/", "/clusters/absent/", f"/plans/{10**30}/", "/nowhere/"])
def test_an_address_of_nothing_is_not_found(visit, admin, path):
    page = visit(admin, path)
    assert (page.status, page.text("h1")) == (404, "Not found")


def test_more_rows_take_no_more_queries(client, upload, stored_plan, filled, admin):
    paths = filled(
        [path for path in FOR_ANYONE + FOR_VIEWERS if not re.search("{(source|cell|own_rule)}|authelia", path)]
    )
    paths += filled(["/policies/{fleet_rule}/", "/policies/{capability}/"])
    client.force_login(admin)

    entry = {"name": "tag", "default": "1.0", "registry": {"image": "127.0.0.1:9/app"}}

    def grow(numbers):
        files, names = dict(SHOP), [f"app-{number}" for number in numbers]
        for name in names:
            files |= template_files(name, {"name": "greeting", "default": "hi"}, versions=[entry]) | cluster_files(
                name, "web", name
            )
        upload(files | cluster_files("staging", "web", *names, environment="test"))
        staging = Cluster.objects.get(name="staging")
        use_secrets(staging)
        Cluster.objects.update(health="failed", drift="drifted")
        for name in names:
            create_token(admin, name)
            rule = add_rule(admin, f"{name}-of-{len(numbers)}", "pack: no-latest-tag")
            set_modes(admin, rule, {staging.environment: Mode.WARN})
            install_rule(admin, Policy.objects.get(name="tags"), Cluster.objects.get(name=name))
            staging.history.create(instance="web", plan=stored_plan({}, created_by=admin))
            staging.pauses.create(instance=staging.instances.get(name="web"), reason=name, created_by=admin)
            stored_plan({}, cluster=name, status="failed")
            InventoryItem.objects.get_or_create(cluster=staging, kind="ConfigMap", name=name, instance="web")

    def queries(path):
        client.get(path)
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path, follow=True).status_code == 200
        return len(captured)

    grow(range(1))
    few = {path: queries(path) for path in paths}
    grow(range(5))
    assert {path: queries(path) for path in paths} == few
