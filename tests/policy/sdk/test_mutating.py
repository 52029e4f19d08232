import base64

import pytest

from pilotage.policy import Capability, owner_reference, sanitize_name
from tests.support.policy_reviews import answer, patch_of, patched, request_for, thing


def mutating(*callbacks, kind="Pod"):
    capability = Capability("edits")
    for callback in callbacks:
        capability.when(kind).created_or_updated().deleted().mutate(callback)
    return capability


def mutate(manifest, *callbacks, **settings):
    return answer("mutate", request_for(manifest), mutating(*callbacks, kind=manifest["kind"]), **settings)


def label(key):
    return lambda request: request.set_label(key, "yes")


def broken(request):
    request.set_label("partial", "yes")
    raise ValueError("no such team")


def test_mutations_run_in_order_and_each_sees_the_last():
    def append(letter):
        return lambda request: request.object["order"].append(letter)

    pod, later = thing(body={"order": []}), Capability("a-later-one")
    later.when("Pod").created().mutate(append("c"))
    response = answer("mutate", request_for(pod), mutating(append("a"), append("b")), later)
    assert (response["patchType"], patched(pod, response)["order"]) == ("JSONPatch", ["a", "b", "c"])


def test_filters_read_the_object_as_it_came():
    edits = mutating(label("first"))
    edits.when("Pod").created().with_label("first").mutate(label("second"))
    assert patched(thing(), answer("mutate", request_for(thing()), edits))["metadata"]["labels"] == {"first": "yes"}


def test_a_match_that_changes_nothing_gives_no_patch():
    assert mutate(thing(labels={"a": "yes"}), label("a")).keys() == {"uid", "allowed"}


def test_a_deletion_runs_callbacks_and_is_never_patched():
    edits = mutating(label("a"), lambda request: request.warn(request.name))
    response = answer("mutate", request_for(thing(), "DELETE"), edits)
    assert (response["warnings"], patch_of(response)) == (["web"], [])


def test_labels_and_annotations_are_read_and_removed_even_when_empty():
    def strip(request):
        assert request.has_label("a")
        assert request.has_annotation("b", "")
        assert not request.has_label("a", "1")
        request.remove_label("a")
        request.remove_label("absent")
        request.remove_annotation("b")

    pod = thing(labels={"a": ""}, annotations={"b": ""})
    assert [each["path"] for each in patch_of(mutate(pod, strip))] == ["/metadata/labels/a", "/metadata/annotations/b"]


def test_merge_goes_deep_in_maps_replaces_lists_and_removes_with_none():
    pod = thing(body={"spec": {"a": {"b": 1, "c": 2}, "list": [1, 2], "gone": 1}})
    response = mutate(pod, lambda request: request.merge({"spec": {"a": {"c": 3}, "list": [3], "gone": None}}))
    assert patched(pod, response)["spec"] == {"a": {"b": 1, "c": 3}, "list": [3]}


@pytest.mark.parametrize(
    ("annotations", "step"),
    [
        ({"a": "1"}, {"op": "add", "path": "/metadata/annotations/example.com~1x", "value": "1"}),
        (None, {"op": "add", "path": "/metadata/annotations", "value": {"example.com/x": "1"}}),
    ],
)
def test_a_key_with_a_slash_is_escaped_or_its_map_is_made(annotations, step):
    """https://github.com/nolar/kopf/issues/866"""
    response = mutate(thing(annotations=annotations), lambda request: request.set_annotation("example.com/x", "1"))
    assert patch_of(response) == [step]


def test_edits_of_lists_arrive_as_they_were_made():
    """https://github.com/kyverno/kyverno/issues/8049"""

    def edit(request):
        request.containers()[0]["args"] = request.containers()[0]["args"][1:-1]
        request.object["spec"]["containers"].insert(0, {"name": "proxy"})

    pod = thing(body={"spec": {"containers": [{"name": "app", "args": ["a", "b", "c"]}]}})
    assert patched(pod, mutate(pod, edit))["spec"]["containers"] == [{"name": "proxy"}, {"name": "app", "args": ["b"]}]


@pytest.mark.parametrize("body", [{"data": {"k": "//4A"}}, {"data": {"a": "", "b": None}}, {}])
def test_a_secrets_data_is_untouched_by_reading_it(body):
    """https://github.com/defenseunicorns/pepr/issues/129 and https://github.com/defenseunicorns/pepr/issues/199"""
    seen = {}
    response = mutate(thing("Secret", body=body), lambda request: seen.update(request.secret_data), label("a"))
    assert [each["path"] for each in patch_of(response)] == ["/metadata/labels"]
    assert seen == {key: b"\xff\xfe\x00" if key == "k" else b"" for key in body.get("data", ())}


def test_a_secrets_data_is_written_as_bytes():
    def edit(request):
        request.secret_data["k"] += b"\x80"
        del request.secret_data["old"]

    secret = thing("Secret", body={"data": {"k": "//4A", "old": ""}})
    assert patched(secret, mutate(secret, edit))["data"] == {"k": base64.b64encode(b"\xff\xfe\x00\x80").decode()}


def test_by_default_a_failure_denies_and_stops_the_rest():
    response = mutate(thing(), label("a"), broken, lambda request: request.warn("reached"))
    assert response.keys() == {"uid", "allowed", "status"}
    assert response["status"] == {"code": 500, "message": "edits/broken failed with ValueError: no such team"}


@pytest.mark.parametrize("on_error", ["audit", "ignore"])
def test_a_failure_that_is_let_through_leaves_no_partial_edit(on_error):
    response, text = (
        mutate(thing(), label("a"), broken, label("b"), on_error=on_error),
        "edits/broken failed with ValueError: no such team",
    )
    assert patched(thing(), response)["metadata"]["labels"] == {"a": "yes", "b": "yes"}
    assert response["warnings"] == [text]
    assert response.get("auditAnnotations") == ({"edits": text} if on_error == "audit" else None)


@pytest.mark.parametrize(
    "callback",
    [
        lambda request: request.object.update(spec={1, 2}),
        lambda request: request.set_label("replicas", 3),
        lambda request: setattr(request, "object", None),
    ],
)
def test_an_edit_that_is_no_object_is_a_failure(callback):
    assert "failed with TypeError" in mutate(thing(), callback)["status"]["message"]


def test_containers_are_found_in_a_template_by_type():
    spec = {"containers": [{"name": "a"}], "initContainers": [{"name": "b"}], "ephemeralContainers": [{"name": "c"}]}
    seen = []

    def look(request):
        seen.extend([each["name"] for each in request.containers(*types)] for types in ([], ["initContainers"]))

    mutate(thing("Deployment", "apps/v1", body={"spec": {"template": {"spec": spec}}}), look)
    assert seen == [["a", "b", "c"], ["b"]]


def test_a_finalizer_is_added_once_and_never_to_what_is_being_deleted():
    cleanup = Capability("cleanup")
    cleanup.when("Pod").finalize(lambda event: None)

    def finalizers(**metadata):
        response = answer("mutate", request_for(thing(**metadata), "UPDATE"), cleanup, name="house")
        return patched(thing(**metadata), response)["metadata"].get("finalizers")

    both = ["other", "house.policy.pilotage.dev/cleanup"]
    assert finalizers(finalizers=["other"]) == finalizers(finalizers=both) == both
    assert finalizers(deletionTimestamp="2026-01-01T00:00:00Z") is None


def test_names_and_owner_references_are_made_for_callbacks():
    assert [sanitize_name(each) for each in ("_My App!", "a" * 62 + ".b", "?")] == ["my-app", "a" * 62, ""]
    reference = {"apiVersion": "v1", "kind": "Pod", "name": "web", "uid": "1", "controller": True}
    assert owner_reference(thing(uid="1"), controller=True) == reference
