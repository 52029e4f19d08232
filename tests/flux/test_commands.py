"""`pilotage render --format flux --output`, and `pilotage publish`."""

import base64
import json
import subprocess

import httpx
import pytest

from pilotage import kyaml, programs
from tests.flux.exporting import ELSEWHERE, cluster, export, oci_in, pull, run, write
from tests.support.fake_registry import FakeRegistry, basic
from tests.support.projects import WEB, template_files

EMPTY = template_files("other", manifest="")


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    command = [programs.locate("git"), *identity, *arguments]
    return subprocess.run(
        command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True, check=True
    ).stdout


def commit(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change")
    return git(folder, "rev-parse", "HEAD").strip()


def tags(registry, oci):
    return sorted(registry.crane("ls", f"{oci['registry']}/{oci['repository']}").split())


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (cluster("web"), [], "clusters/prod/cluster.yaml: the cluster prod has neither `oci` nor `git`"),
        (cluster({"name": "My_App", "template": "web"}, oci=ELSEWHERE), [], "would be called 'My_App-app'"),
        (cluster({"name": "a" * 60, "template": "web"}, oci=ELSEWHERE), [], "at most 63"),
        (cluster("web", oci=ELSEWHERE), ["--tag=a/b"], "'a/b' cannot be a tag"),
        (cluster("web", oci=ELSEWHERE) | {"templates/web/app/objects.yaml": "a: [b"}, [], "objects.yaml:2: "),
    ],
)
def test_an_export_fails_with_the_cause(tmp_path, files, options, message):
    result = export(write(tmp_path, WEB | files), *options, status=1)
    assert message in result.stderr
    assert result.stdout == ""


def test_output_and_tag_are_only_for_flux(tmp_path):
    assert "need --format flux" in run("render", write(tmp_path, cluster()), "--tag=a", status=2).stderr


def test_a_folder_loses_its_stale_files_and_none_of_anyone_elses(tmp_path):
    folder, out = write(tmp_path, WEB | EMPTY | cluster("web", "other", oci=ELSEWHERE)), tmp_path / "out"
    assert export(folder, "--output", out).stdout == ""
    (out / "templates/web/mine.yaml").write_text("mine")
    write(folder, cluster("web", oci=ELSEWHERE))
    assert "other-app.yaml, which is no longer exported" in export(folder, "--output", out).stderr
    assert sorted(each.name for each in out.glob("templates/**/*")) == ["mine.yaml", "web", "web-app.yaml"]
    (out / "flux-system/kustomization.yaml").write_text("bootstrap's")
    assert "kustomization.yaml was not written by an export" in export(folder, "--output", out, status=1).stderr
    assert (out / "flux-system/kustomization.yaml").read_text() == "bootstrap's"


@pytest.mark.parametrize("output", [".", "templates/web", "clusters", "plain/flux", "link"])
def test_no_export_goes_where_a_project_would_read_it(tmp_path, output):
    elsewhere = {"name": "other", "kustomizations": {"app": {"path": "../../plain"}}}
    files = WEB | EMPTY | {"plain/a.yaml": ""} | cluster("web", oci=ELSEWHERE) | cluster(elsewhere, name="test")
    folder = write(tmp_path / "project", files)
    (tmp_path / "link").symlink_to(folder)
    before, out = sorted(folder.rglob("*")), (tmp_path if output == "link" else folder) / output
    assert "would read an export" in export(folder, "--output", out, status=1).stderr
    assert sorted(folder.rglob("*")) == before


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["cluster", "manual", "git-sha", "version"])
def test_each_strategy_gives_its_tag_and_the_one_that_the_export_follows(tmp_path, registry, strategy):
    oci = oci_in(registry, tag_strategy=strategy)
    folder = write(tmp_path / "repo/deploy", WEB | cluster("web", oci=oci))
    head = commit(folder.parent)
    git(folder, "tag", "v1.2.0+b7")
    expected = {
        "cluster": ["prod"],
        "manual": ["one"],
        "git-sha": ["latest", f"sha1-{head[:7]}"],
        "version": ["latest", "v1.2.0_b7"],
    }[strategy]
    address = run("publish", folder).stdout.strip()
    assert tags(registry, oci) == expected
    image = f"{oci['registry']}/{oci['repository']}:{expected[-1]}"
    assert address == f"oci://{image}@{registry.crane('digest', image)}"
    pulled = pull(export(folder).stdout, tmp_path / "pulled")
    assert sorted(each.relative_to(pulled).as_posix() for each in pulled.rglob("*") if each.is_file()) == [
        ".pilotage/templates/web/app/kustomization.yaml",
        ".pilotage/templates/web/app/objects.yaml",
        ".sourceignore",
        "templates/web/app/kustomization.yaml",
        "templates/web/app/objects.yaml",
    ]


@pytest.mark.slow
def test_clusters_that_share_a_repository_get_one_artifact_whatever_their_values(tmp_path, registry):
    oci = oci_in(registry)
    files = WEB | EMPTY | cluster("web", oci=oci) | cluster("other", name="test", oci=oci)
    first = run("publish", write(tmp_path / "a", files)).stdout
    again = write(tmp_path / "b", files | cluster("web", oci=oci, values={"greeting": "hi"}))
    assert run("publish", again, cluster="test").stdout == first
    assert "Another cluster follows the tag one" in export(again).stderr
    pinned = export(again, "--tag=two")
    assert (kyaml.load_all(pinned.stdout)[0]["spec"]["ref"], pinned.stderr) == ({"tag": "two"}, "")


@pytest.mark.slow
def test_a_commits_tag_keeps_its_files(tmp_path, registry):
    oci = oci_in(registry, tag_strategy="git-sha")
    folder = write(tmp_path, WEB | cluster("web", oci=oci))
    assert "is in no git commit. Commit it, or give --tag" in run("publish", folder, status=1).stderr
    run("publish", folder, "--tag=trial")
    assert tags(registry, oci) == ["trial"]
    commit(folder)
    first = run("publish", folder).stdout
    assert run("publish", folder).stdout == first
    write(folder, {"templates/web/app/objects.yaml": ""})
    refused = run("publish", folder, status=1).stderr
    assert "changes that are not committed" in refused
    assert "exists, and holds other files" in refused
    assert registry.crane("digest", f"{oci['registry']}/{oci['repository']}:latest") in first
    assert run("publish", folder, "--force").stdout != first


class Guarded(FakeRegistry):
    """The real registry, behind the sign-in that hosted ones have."""

    def __init__(self, real, **settings):
        super().__init__(login=basic("me", "hunter2"), **settings)
        self.real = real
        handler = self._server.RequestHandlerClass
        self._server.RequestHandlerClass = type("Handler", (handler,), {"do_PUT": handler.do_GET})

    def answer(self, request):
        if request.path == "/token":
            return self.token(request)
        given = request.headers.get("Authorization")
        if not (self.tokens.get(given, "").endswith(":pull,push") if self.scheme == "Bearer" else given == self.login):
            return 401, {}, {"WWW-Authenticate": f'{self.scheme} realm="{self.realm}",service="{self.service}"'}
        headers = {"Content-Type": request.headers.get("Content-Type", "")}
        url = f"http://{self.real.host}{request.path}"
        answer = httpx.request(
            request.method, url, params=request.query, content=request.body, headers=headers, trust_env=False
        )
        return answer.status_code, answer.content, {"Location": answer.headers.get("Location", "")}


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["Basic", "Bearer"])
def test_it_signs_in_as_docker_does(tmp_path, registry, monkeypatch, scheme):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with Guarded(registry, scheme=scheme) as guarded:
        oci = oci_in(guarded)
        folder = write(tmp_path / "project", EMPTY | cluster("other", oci=oci))
        assert "may not be pushed to without a credential" in run("publish", folder, status=1).stderr
        login = {guarded.host: {"auth": base64.b64encode(b"me:hunter2").decode()}}
        (tmp_path / "config.json").write_text(json.dumps({"auths": login}))
        assert "hunter2" not in run("publish", folder).output
    assert tags(registry, oci | {"registry": registry.host}) == ["one"]


def test_publishing_needs_oci(tmp_path):
    assert "has no `oci`" in run("publish", write(tmp_path, cluster()), status=1).stderr
