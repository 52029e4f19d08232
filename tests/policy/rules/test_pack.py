import re

import pytest

from pilotage.policy.rules import PACK
from pilotage.policy.rules.reading import read_spec
from pilotage.project.schema.policy import PACK_TAKES
from tests.policy.rules.builders import PUBLIC_KEY, SIGNED, config_map, containers, rule, verdict, workload
from tests.policy.rules.generating import DIGEST


def on_images(text, *images, **options):
    return verdict(text, workload("Deployment", containers(*images)), **options)


@pytest.mark.parametrize("name", PACK_TAKES)
def test_each_example_is_a_rule_once_a_key_is_pasted_in(name):
    example = re.sub(r"(?s)-----BEGIN.*KEY-----", PUBLIC_KEY.replace("\n", "\n    "), PACK[name].example)
    assert read_spec(example).pack == name
    assert rule(example).description == PACK[name].description
    assert rule(example).installable == (name != "signed-images")


@pytest.mark.parametrize(
    ("result", "images"),
    [
        (
            "pass",
            ["nginx:1", f"nginx{DIGEST}", f"nginx:latest{DIGEST}", "a.example:5000/b:1", "a:latest-1", "latest:1"],
        ),
        ("fail", ["nginx", "nginx:latest", "nginx:", "a.example:5000/b", "a.example:5000/b/c:latest"]),
    ],
)
def test_tags(result, images):
    assert [on_images("pack: no-latest-tag", image).result for image in images] == [result] * len(images)


@pytest.mark.parametrize(
    ("registry", "allowed", "refused"),
    [
        (
            "ghcr.io",
            ["ghcr.io/a/b:1"],
            ["ghcr.io.example/a", "ghcr.io:5000/a", "ghcr.io", "a.example/ghcr.io/b", "ghcrxio/a"],
        ),
        (
            "ghcr.io/shop/",
            ["ghcr.io/shop/a/b", "ghcr.io/shop", "ghcr.io/shop:1", f"ghcr.io/shop{DIGEST}"],
            ["ghcr.io/shopping/a", "ghcr.io/shop-2/a", "ghcr.io/shop/../other/a", "shop/a"],
        ),
        (
            "docker.io",
            ["nginx:1.2", "a/b", "index.docker.io/a/b"],
            ["localhost/a", "host:5000/a", "a.example/b", "Host/a"],
        ),
        ("docker.io/library", ["nginx", "docker.io/nginx:1", "library/nginx"], ["a/nginx", "docker.io/a/nginx"]),
        ("index.docker.io/library/nginx", ["nginx:1", f"nginx{DIGEST}"], ["nginx-2", "nginx/nginx"]),
        ("localhost:5000", ["localhost:5000/a"], ["localhost:50000/a", "localhost/a", "localhost:5000"]),
    ],
)
def test_registries(registry, allowed, refused):
    text = f"pack: allowed-registries\nparams:\n  registries:\n  - {registry}"
    assert [each for each in allowed + refused if on_images(text, each).result == "pass"] == allowed


def test_a_message_names_each_container_and_volume_at_fault():
    spec = containers("a:1", "b") | {
        "initContainers": [{"name": "setup", "image": "c"}],
        "volumes": [{"name": "model", "image": {"reference": "d:latest"}}, {"name": "scratch"}],
    }
    assert verdict("pack: no-latest-tag", workload("CronJob", spec)).messages == (
        "The image is not pinned in container c1 (b) and container setup (c) and volume model (d:latest). "
        "Give it a digest, or a tag other than latest.",
    )


def test_a_limit_counts_as_a_request():
    spec = {"containers": [{"name": "web", "resources": {"limits": {"cpu": 1}}}]}
    messages = verdict("pack: resource-requests", workload("Job", spec)).messages
    assert messages == ("No memory is requested by container web. Set resources.requests.memory.",)
    assert verdict("pack: resource-requests\nparams: {resources: [cpu]}", workload("Job", spec)).result == "pass"


def test_a_label_needs_a_value():
    text = "pack: required-labels\nmatch: {kinds: [ConfigMap]}\nparams: {labels: [a.example/team, tier, app]}"
    messages = verdict(text, config_map(labels={"a.example/team": "", "app": "web"})).messages
    assert [each.split()[2] for each in messages] == ["a.example/team", "tier"]


def test_a_rule_for_pods_can_be_held_to_some_workloads():
    text = "pack: no-latest-tag\nmatch: {kinds: [Job]}"
    assert [verdict(text, workload(kind, containers("a"))).result for kind in ("Job", "Pod")] == ["fail", "skip"]


def test_each_image_of_the_registries_is_verified_once():
    asked = []

    def verify(image, key):
        asked.append((image, key))
        return "it has no signature." if image == "ghcr.io/b" else ""

    found = on_images(f"{SIGNED}  registries: [ghcr.io]", "ghcr.io/a", "ghcr.io/b", "ghcr.io/a", "c", verify=verify)
    assert asked == [("ghcr.io/a", PUBLIC_KEY), ("ghcr.io/b", PUBLIC_KEY)]
    assert found.result == "fail"
    assert found.messages[0].startswith(
        "No good signature was found for container c1 (ghcr.io/b): it has no signature. "
    )
    assert on_images(SIGNED, "c", verify=verify).result == "pass"
    assert asked[-1] == ("c", PUBLIC_KEY)


@pytest.mark.parametrize("verify", [None, lambda image, key: 1 / 0])
def test_a_signature_that_cannot_be_checked_is_an_error(verify):
    assert on_images(SIGNED, "a", verify=verify).result == "error"
