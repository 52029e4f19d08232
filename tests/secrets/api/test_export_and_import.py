import pytest

from apps.secrets.models import Manager
from pilotage.secrets.mapping import ManagerSpec
from pilotage.secrets.mapping_file import Scope, read_mappings, write_mappings

HEAD = "apiVersion: pilotage.dev/v1\nkind: SecretManager\n"
STAGING = HEAD + "metadata: {name: staging, cluster: staging}\n"


def send(client, text):
    return client.post("managers/import/", text, content_type="application/yaml")


@pytest.fixture
def exported(root, manager):
    secrets = [{"name": "no", "path": "1.10", "version": "007"}, {"name": "DB_PASSWORD", "path": "é: #"}]
    volume = {
        "strategy": "volume",
        "instance": "web",
        "container": "0",
        "options": {"mount_path": "/x", "mode": "0400"},
    }
    higher = {"name": "a", "cluster": "staging", "secrets": secrets, "injections": [volume]}
    assert root.post("managers/", higher | {"rules": {"across_managers": "merge"}}).status_code == 201
    root.put("connectors/store/values/DB_PASSWORD/", {"value": "marker0"})
    return root.get("managers/export/").text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_comes_back_the_same_in_any_order(root, exported, encoding):
    before = [root.get(f"managers/{name}/").json() for name in ("a", "shop")]
    assert [root.delete(f"managers/{name}/").status_code for name in ("a", "shop")] == [204, 204]
    higher_first = "---\n".join(exported.split("---\n")[::-1])

    answer = send(root, higher_first.replace("\n", "\r\n").encode(encoding))

    assert [each["name"] for each in answer.json()["managers"]] == ["a", "shop"]
    assert [root.get(f"managers/{name}/").json() for name in ("a", "shop")] == before
    assert root.get("managers/export/").text == exported
    assert "marker0" not in exported


def test_managers_that_depend_on_each_other_change_together(root, exported):
    assert send(root, exported.replace(": app\n", ": renamed\n")).status_code == 200

    assert root.get("managers/a/preview/").json()["results"][0]["name"] == "renamed"


def test_an_export_holds_what_is_asked_for_and_may_be_seen(root, exported, in_test):
    only = root.get("managers/export/?name=a").text

    assert only == exported.split("---\n")[1] == in_test("viewer").get("managers/export/").text


def test_each_document_is_authorised_as_the_caller(manager, in_test, refused):
    client = in_test("admin")
    for metadata, status in [("name: new, project: shop", 403), ("name: shop, environment: test", 403)]:
        refused(send(client, f"{STAGING}---\n{HEAD}metadata: {{{metadata}}}"), status, "Document 2 (line 5)")
    refused(send(client, HEAD + "metadata: {name: new, cluster: production}"), 400, "metadata.cluster")

    assert Manager.objects.count() == 1
    assert send(client, STAGING).status_code == 200


def test_an_error_names_its_place_and_nothing_is_imported(root, manager, refused):
    live = HEAD + "metadata: {name: live, environment: live}\n"
    for second, status, words in [
        ("kind: Secret\nstringData: {a: marker0}", 400, ["Document 2", "not a SecretManager"]),
        ("- marker0", 400, ["Document 2", "not a SecretManager"]),
        ("a: [marker0", 400, ["line"]),
        (STAGING, 400, ["Document 2", "same name"]),
        (live.replace("v1", "v2"), 400, ["Document 2", "apiVersion"]),
        (live + "spec: {name: other}", 400, ["Document 2", "spec.name"]),
        (live + "spec: {secrets: [{name: A, value: marker0}]}", 400, ["Document 2", "spec.secrets.0.value"]),
        (live + "spec: {secrets: [{name: A, connector: none}]}", 400, ["Document 2", "no connector none"]),
        (live + "spec: {secrets: [{name: A, provider: none}]}", 400, ["On the cluster production", "`none`"]),
        (HEAD + "metadata: {name: other, cluster: staging}", 409, ["Document 2", "scope_taken"]),
        ("#" * 2**22, 413, ["4 MiB"]),
    ]:
        response = send(root, f"{STAGING}---\n{second}")
        refused(response, status, *words)
        assert "marker0" not in response.text
    refused(send(root, ""), 400, "0 documents")
    assert Manager.objects.count() == 1


def test_a_number_that_is_written_by_hand_is_taken_as_typed(root, manager):
    spec = """spec:
  secrets: [{name: A, path: 1.10, version: 3}]
  injections: [{secret: A, instance: web, container: 0, strategy: volume, options: {mount_path: /a, mode: 0400}}]
"""

    assert send(root, STAGING + spec).status_code == 200

    saved = root.get("managers/staging/").json()
    [secret], [injection] = saved["secrets"], saved["injections"]
    assert (secret["path"], secret["version"]) == ("1.10", "3")
    assert (injection["container"], injection["options"]["mode"]) == ("0", "0400")


def test_options_of_another_packages_provider_keep_their_types():
    options = {"count": 5, "text": "5", "on": True, "word": "yes", "none": None, "list": [1.5, "1.10", {"a": -1}]}
    spec = ManagerSpec(name="a", providers=[{"name": "a", "secret_name": "a", "options": options}])

    [read] = read_mappings(write_mappings([(Scope(project="1.10"), spec)]).encode())

    assert (read.scope.project, read.spec) == ("1.10", spec)


@pytest.mark.parametrize(
    ("query", "wanted"), [("project=shop", ["own", "shop"]), ("environment=test", ["own"]), ("project=other", [])]
)
def test_a_scope_takes_in_the_managers_of_its_clusters(root, manager, query, wanted):
    root.post("managers/", {"name": "own", "cluster": "staging"})

    assert [each["name"] for each in root.get(f"managers/?{query}").json()["results"]] == wanted
    assert root.get(f"managers/export/?{query}").text.count("kind: SecretManager") == len(wanted)
