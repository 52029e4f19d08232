"""One run of the demo, on a machine that has a real installation, with `pilotage upload` tried against it."""

import shutil
import signal

import httpx
import pytest
from click.testing import CliRunner

from pilotage import assets
from pilotage.cli.main import main
from pilotage.local.ports import free_ports
from tests.support.access import eventually
from tests.support.server import running_demo

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def real_home(tmp_path_factory):
    return tmp_path_factory.mktemp("real-home")


@pytest.fixture(scope="module")
def demo(tmp_path_factory, real_home):
    closed = f"127.0.0.1:{free_ports(1)[0]}"
    with running_demo(
        tmp_path_factory.mktemp("demo"),
        PILOTAGE_HOME=str(real_home),
        PILOTAGE_BOOTSTRAP_PASSWORD="a password of my own",
        KUBECONFIG=str(real_home / "kubeconfig"),
        DATABASE_URL=f"postgres://{closed}/real",
        REDIS_URL=f"redis://{closed}/0",
    ) as demo:
        yield demo
        assert demo.command.stop(signal.SIGINT) == 0
        eventually(lambda: not demo.command.processes())
        assert not list(demo.command.folder.glob("pilotage-demo-*"))
        assert not list(real_home.iterdir())


@pytest.fixture
def upload(demo):
    def upload(folder, *arguments, token=f"{demo.token}\n"):
        environment = {"PILOTAGE_URL": demo.url, "PILOTAGE_TOKEN": token}
        return CliRunner().invoke(main, ["upload", str(folder), *arguments], env=environment, catch_exceptions=False)

    return upload


def test_it_says_that_no_containers_run_and_how_to_sign_in(demo):
    assert "no containers run" in demo.command.output
    assert demo.password == "a password of my own"
    assert httpx.get(f"{demo.url}/accounts/login/").status_code == 200


def test_one_plan_waits_for_each_cluster_and_nothing_is_applied(demo):
    with demo.api() as api:
        plans = [plan for plan in api.call("GET", "plans/")["results"] if plan["status"] == "ready"]

    assert sorted(plan["cluster"] for plan in plans if plan["cluster"] in demo.kubeconfigs) == ["production", "staging"]
    assert demo.kubectl("staging", "get", "deployments", "--all-namespaces", "--output=name") == ""


def test_its_registry_has_newer_versions(demo):
    with demo.api() as api:
        cells = eventually(
            lambda: api.call("GET", "versions/?project=demo&cluster=production")["results"],
            lambda cells: all(cell["checked_at"] for cell in cells),
        )

    assert {cell["instance"]: (cell["latest"], cell["step"], cell["beyond"]) for cell in cells} == {
        "api": ("2.5.1", "minor", "3.0.0"),
        "database": ("17.2", "", "18.1"),
        "web": ("1.27.5", "patch", ""),
    }


def test_upload_creates_a_project_and_binds_its_clusters_under_other_names(demo, upload):
    example = assets.folder("examples") / "demo"

    held = upload(example, "--project=copy")
    bound = upload(example, "--project=copy", "--bind=staging=copy-a", "--bind=production=copy-b", "-m", "Café")

    assert held.exit_code == 1
    assert "staging" in held.stderr
    assert (bound.exit_code, bound.stdout) == (0, f"Uploaded copy to {demo.url}. Clusters: copy-a, copy-b.\n")
    with demo.api() as api:
        assert api.call("GET", "clusters/copy-a/")["project"] == "copy"


def test_upload_names_a_problem_by_file_and_line_and_creates_nothing(demo, upload, tmp_path):
    broken = shutil.copytree(assets.folder("examples") / "demo", tmp_path / "broken")
    (broken / "clusters/staging/cluster.yaml").write_text("kind: Cluster\nspec:\n\ttemplates: []\n")

    result = upload(broken, "--project=broken")

    assert result.exit_code == 1
    assert "clusters/staging/cluster.yaml:3: error: " in result.stderr
    with demo.api() as api:
        assert "broken" not in [project["name"] for project in api.call("GET", "projects/")["results"]]


def test_upload_with_a_wrong_token(upload):
    result = upload(assets.folder("examples") / "demo", token="not-the-token")

    assert result.exit_code == 1
    assert "token" in result.stderr
    assert "not-the-token" not in result.stderr


def test_upload_to_an_address_that_is_not_the_api(demo, upload):
    example = assets.folder("examples") / "demo"

    assert "not as Pilotage's API does" in upload(example, f"--url={demo.url}/admin").stderr
    assert "Cannot reach Pilotage" in upload(example, f"--url=http://127.0.0.1:{free_ports(1)[0]}").stderr
    assert upload(example, "--url=127.0.0.1:8000").exit_code == 2
