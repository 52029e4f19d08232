import json
import shutil

import pytest
from click.testing import CliRunner

from pilotage import assets, kyaml
from pilotage.cli.main import main
from pilotage.objects import ObjectKey, pod_spec
from pilotage.project.loading import load_project
from pilotage.secrets.masking import MASK
from pilotage.sources.folder import read_folder

DEMO = assets.folder("examples") / "demo"


def run(folder, cluster, *options):
    return CliRunner().invoke(main, ["render", str(folder), "--cluster", cluster, *options], catch_exceptions=False)


def objects_of(folder, cluster):
    result = run(folder, cluster, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return {str(ObjectKey.of(obj)): obj for obj in json.loads(result.stdout)}


@pytest.fixture
def demo(tmp_path):
    return shutil.copytree(DEMO, tmp_path / "demo")


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_it_prints_a_cluster_in_order_with_secrets_masked():
    result = run(DEMO, "production")
    assert (result.exit_code, result.stderr) == (0, "")
    objects = objects_of(DEMO, "production")
    assert kyaml.load_all(result.stdout) == list(objects.values())
    assert len(objects) == 15
    assert list(objects)[:3] == ["Namespace backend", "Namespace frontend", "Secret backend/postgres"]
    assert objects["Secret backend/postgres"]["data"] == {"username": MASK, "password": MASK}
    assert objects["Deployment backend/api"]["spec"]["replicas"] == 3
    assert "Job backend/api-migrate-2-4-1" in objects


def test_a_cluster_may_be_chosen_by_its_code(demo):
    edit(demo / "clusters/staging/cluster.yaml", "  environment:", "  code: stg\n  environment:")
    assert "Job backend/api-migrate-2-5-0" in objects_of(demo, "stg")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["stagin"], "Did you mean 'staging'?"), (["staging", "--format", "flux"], "has neither `oci` nor `git`")],
)
def test_it_fails_with_the_cause(arguments, message):
    result = run(DEMO, *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_failed_render_prints_no_objects(demo):
    edit(demo / "templates/web/app/ingress.yaml", "${domain}", "${domian}")
    result = run(demo, "staging")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "web/app: Ingress web, spec.rules[0].host: the variable domian has no value" in result.stderr


@pytest.mark.corpus
def test_the_shop(corpus):
    staging, production = (objects_of(corpus / "shop", cluster) for cluster in ("staging", "production"))
    assert (len(staging), len(production)) == (53, 57)
    frontend = production["Deployment shop/frontend"]
    assert frontend["spec"]["replicas"] == 3
    assert {"name": "RELEASE", "value": "1.10"} in pod_spec(frontend)["containers"][0]["env"]
    assert "${FRONTEND_ADDR}" in json.dumps(production["Deployment shop/loadgenerator"])
    assert "Deployment preview/podinfo" in production


def first_cluster(folder):
    return folder, next(iter(load_project(read_folder(folder)).clusters))


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["fixture-nginx-complete", "fixture-multi-cluster-project"])
def test_kustodians_fixtures(corpus, name):
    folder = corpus / "kustodian" / name / "project"
    for cluster in load_project(read_folder(folder)).clusters:
        objects = objects_of(folder, cluster)
        assert objects
        assert "${" not in json.dumps(objects)


@pytest.mark.corpus
def test_the_probes(corpus):
    def probe(name):
        return first_cluster(corpus / "kustodian" / f"probe-{name}" / "project")

    assert "both give Deployment" in run(*probe("all-features")).stderr
    assert objects_of(*probe("enabled-false")) == {}
    assert {ObjectKey.of(obj).namespace for obj in objects_of(*probe("namespace-override")).values()} == {"", "other"}
    [pod] = filter(None, map(pod_spec, objects_of(*probe("scheduling-main")).values()))
    [container] = pod["containers"]
    assert container["resources"]
