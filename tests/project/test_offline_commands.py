"""`validate` and `render` with template sources, and `versions`."""

import base64
import json

import pytest
from click.testing import CliRunner

from pilotage.cli.main import main
from tests.support.fake_registry import FakeRegistry, basic
from tests.support.following import git, project_file
from tests.support.projects import CONFIG_MAP, STAGING, cluster_files, template_files, tree_of


@pytest.fixture
def run(tmp_path):
    def run_on(files, command, *options, **environment):
        for path, content in (tree_of(files) if files else {}).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        options = options if command == "validate" else ("--cluster=staging", *options)
        return CliRunner().invoke(main, [command, str(tmp_path), *options], env=environment, catch_exceptions=False)

    return run_on


def greeting(text):
    return template_files("web", {"name": "greeting", "default": text})


def sourced(repo, **fields):
    return project_file({"name": "shared", **git(repo), **fields}) | STAGING


def test_a_source_is_fetched_once_within_its_ttl_and_its_last_copy_outlasts_an_outage(run, repo):
    repo.commit(greeting("hello"))
    assert run(sourced(repo), "validate", "--build").exit_code == 0
    repo.commit(greeting("hi"))
    repo.requests.clear()

    assert ("greeting: hello" in run(None, "render").stdout, repo.requests) == (True, [])
    assert "greeting: hi" in run(None, "render", "--refresh").stdout
    repo.down = True
    stale = run(sourced(repo, ttl="0m"), "render")
    assert (stale.exit_code, "greeting: hi" in stale.stdout) == (0, True)
    assert "The last copy of the source 'shared' is used" in stale.stderr


def test_a_source_of_the_same_name_elsewhere_has_a_copy_of_its_own(run, repo):
    repo.commit(greeting("hello"))
    repo.commit(greeting("hi"), branch="next")
    run(sourced(repo), "render")
    assert "greeting: hi" in run(sourced(repo, **git(repo, branch="next")), "render").stdout


def test_a_private_source_takes_its_credential_from_a_file(run, repo, tmp_path_factory):
    repo.commit(greeting("hello"))
    repo.require_token("007")
    file = tmp_path_factory.mktemp("private") / "credentials.yaml"
    file.write_text(f"- address: {repo.url}\n  password: 007\n")

    assert "The source 'shared' cannot be fetched" in run(sourced(repo), "validate").stdout
    assert run(None, "validate", PILOTAGE_CREDENTIALS=str(file)).exit_code == 0


@pytest.mark.parametrize(
    ("settings", "kustomization", "cause"),
    [
        ({"path": "/common"}, None, None),
        ({}, "resources: [../../../common/objects.yaml]", None),
        ({"path": "../../../../../clusters/staging"}, None, "leaves the source 'shared'"),
        ({}, "resources: [../../../../../../clusters/staging/cluster.yaml]", "is outside the source 'shared'"),
    ],
)
def test_a_template_stays_within_its_source(run, repo, settings, kustomization, cause):
    files = template_files("web", {"name": "greeting", "default": "hi"}, **settings) | {
        "common/objects.yaml": CONFIG_MAP
    }
    repo.commit(files | ({"templates/web/app/kustomization.yaml": kustomization} if kustomization else {}))
    result = run(sourced(repo), "validate", "--build")
    assert (result.exit_code, (cause or "") in result.stdout) == (int(bool(cause)), True), result.stdout


def following(image, **entry):
    entries = [{"name": "tag", "default": "v1.0.0", "registry": {"image": image}, **entry}]
    return template_files("web", versions=entries)


def test_versions_lists_and_writes(run, registry, tmp_path):
    image = registry.new_image("v1.2.0", "v1.10.0", "1.11.0", "v2.0.0")
    (path,) = cluster = cluster_files("staging", {"name": "site", "template": "web", "values": {"tag": "v1.2.0"}})
    text = cluster[path].replace("v1.2.0", "v1.2.0  # Pinned by hand.").replace("\n", "\r\n")

    (row,) = json.loads(run(following(image, constraint="^1") | {path: text}, "versions", "--json").stdout)
    assert row.items() >= {"instance": "site", "name": "tag", "current": "v1.2.0", "latest": "v1.10.0"}.items()
    assert (row["status"], (tmp_path / path).read_bytes().decode()) == ("outdated", text)

    written = run(None, "versions", "--write")
    assert "outdated (minor; v2.0.0 is outside the constraint)" in written.stdout
    assert (written.exit_code, (tmp_path / path).read_bytes().decode()) == (0, text.replace("v1.2.0", "v1.10.0"))
    assert json.loads(run(None, "versions", "--json").stdout)[0]["status"] == "current"


def test_a_failed_lookup_is_an_error_and_dockers_login_mends_it(run, tmp_path_factory):
    docker = tmp_path_factory.mktemp("docker")
    with FakeRegistry(scheme="Basic", login=basic("me", "hunter2")) as private:
        private.add("app", "v1.0.1")
        auths = {private.host: {"auth": base64.b64encode(b"me:hunter2").decode()}, "ghcr.io": {}}
        (docker / "config.json").write_text(json.dumps({"auths": auths, "credsStore": "desktop"}))

        refused = run(following(f"{private.host}/app") | STAGING, "versions", "--json", "--write")
        allowed = run(None, "versions", "--json", DOCKER_CONFIG=str(docker))

    assert (refused.exit_code, json.loads(refused.stdout)[0]["status"]) == (1, "error")
    assert [json.loads(allowed.stdout)[0][key] for key in ("current", "latest")] == ["v1.0.0", "v1.0.1"]


def test_a_leap_is_shown_and_not_written(run, registry):
    result = run(following(registry.new_image("v1.0.0", "v2021.12.16")) | STAGING, "versions", "--write")
    assert "a leap" in result.stdout
    assert "nothing to write" in result.stderr


@pytest.mark.parametrize(
    ("entry", "status", "said"),
    [({"tag_pattern": "^release-"}, "error", "matches no tag"), ({"skip": ["1.1.0"]}, "current", "")],
)
def test_a_pattern_or_a_skip_that_is_spelt_otherwise_than_the_tags(run, registry, entry, status, said):
    files = following(registry.new_image("v1.0.0", "v1.1.0"), **entry) | STAGING
    (row,) = json.loads(run(files, "versions", "--json").stdout)
    assert (row["status"], said in row["message"]) == (status, True)


def test_a_broken_project_file_does_not_make_its_sources_templates_unknown(run, repo):
    files = sourced(repo)
    files["kustodian.yaml"] = files["kustodian.yaml"].replace("  name: shop", "\tname: shop")
    assert [each["file"] for each in json.loads(run(files, "validate", "--json").stdout)["problems"]] == [
        "kustodian.yaml"
    ]
