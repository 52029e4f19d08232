import gzip

import pytest

from pilotage.errors import PilotageError
from pilotage.outbound import Server
from pilotage.remote.access import Access
from pilotage.sources import limits
from pilotage.sources.archive import write_archive
from pilotage.sources.oci import OciOrigin
from pilotage.sources.tree import Tree
from tests.support.artifacts import MANIFEST, flux_push, push_layers, push_manifest

TAR = "application/vnd.oci.image.layer.v1.tar"
TITLE = "org.opencontainers.image.title"


def packed(files, top=""):
    return write_archive(Tree(files), top), f"{TAR}+gzip", {}


def origin_of(image, *reference, **settings):
    return OciOrigin(*image.split("/", 1), *reference, **settings)


@pytest.fixture
def image(registry):
    return registry.new_image()


def test_a_flux_artifact_names_its_commit(image, tmp_path):
    digest = flux_push(tmp_path, f"{image}:v1", {"kustodian.yaml": "k", "templates/a/template.yaml": "t"})
    fetched = origin_of(image, "v1").fetch(Access(), as_project=True)
    assert fetched.tree == {"kustodian.yaml": b"k", "templates/a/template.yaml": b"t"}
    assert (fetched.version, fetched.commit) == (digest, "a" * 40)


def test_an_unchanged_tag_costs_one_head_request(image, monkeypatch):
    first = push_layers(image, "latest", packed({"a": b"1"}))
    mark = origin_of(image).fetch(Access()).mark
    real, asked = Server.stream, []
    monkeypatch.setattr(Server, "stream", lambda *given, **named: asked.append(given[1]) or real(*given, **named))
    assert origin_of(image).fetch(Access(), mark) is None
    assert asked == ["HEAD", "HEAD"]  # The first only learns that this registry has no TLS.
    push_layers(image, "latest", packed({"a": b"2"}))
    assert origin_of(image).fetch(Access(), mark).tree == {"a": b"2"}
    assert origin_of(image, "latest", first).fetch(Access()).tree == {"a": b"1"}


def test_a_layer_from_crane_is_read(image, registry, tmp_path):
    (tmp_path / "layer.tgz").write_bytes(packed({"kustodian.yaml": b"k"}, "fleet")[0])
    registry.crane("append", "--new_layer", tmp_path / "layer.tgz", "--new_tag", f"{image}:v1")
    assert origin_of(image, "v1").fetch(Access()).tree == {"fleet/kustodian.yaml": b"k"}
    assert origin_of(image, "v1").fetch(Access(), as_project=True).tree == {"kustodian.yaml": b"k"}


def test_files_and_folders_as_oras_pushes_them_are_merged(image):
    folder = (*packed({"a": b"1"}, "templates")[:2], {TITLE: "templates", "io.deis.oras.content.unpack": "true"})
    plain = (gzip.decompress(packed({"b": b"2"})[0]), TAR, {})
    push_layers(image, "v1", folder, plain, (b"k", TAR, {TITLE: "kustodian.yaml"}))
    assert origin_of(image, "v1").fetch(Access()).tree == {"templates/a": b"1", "b": b"2", "kustodian.yaml": b"k"}


def test_an_index_is_read_only_if_it_has_one_entry(image):
    entries = [{"mediaType": MANIFEST, "digest": push_layers(image, n, packed({n: b""})), "size": 1} for n in "ab"]
    index = {"mediaType": "application/vnd.oci.image.index.v1+json"}
    push_manifest(image, "one", {**index, "manifests": entries[:1]})
    push_manifest(image, "two", {**index, "manifests": entries})
    assert origin_of(image, "one").fetch(Access()).tree == {"a": b""}
    with pytest.raises(PilotageError, match="not one artifact"):
        origin_of(image, "two").fetch(Access())


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([], "has no layers"),
        ([(b"x", f"{TAR}+zstd", {})], "zstd', which is not read"),
        ([(b"x", TAR, {TITLE: "../x"})], "leaves the project"),
        ([packed({"a": b"1"}), packed({"a": b"2"})], "two different files"),
        ([packed({"a": b"1"}), packed({".wh.a": b""})], "deletes files"),
        ([packed({})], "holds no files"),
        ([(bytes(600), TAR, {TITLE: name}) for name in "ab"], "is larger than"),
    ],
)
def test_an_unusable_artifact_gets_its_cause(image, monkeypatch, layers, cause):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 1000)
    push_layers(image, "v1", *layers)
    with pytest.raises(PilotageError, match=cause):
        origin_of(image, "v1").fetch(Access())


def test_a_missing_tag_is_named(registry):
    with pytest.raises(PilotageError, match="v2"):
        origin_of(registry.new_image("v1"), "v2").fetch(Access())


@pytest.mark.parametrize(
    ("tag", "digest", "shown"),
    [("latest", "", "latest"), ("", "", "latest"), ("v1", "", "tag v1"), ("latest", "sha256:1", "digest sha256:1")],
)
def test_only_latest_is_mutable(tag, digest, shown):
    origin = OciOrigin("oci://host.test:5000/", "a/b", tag, digest)
    assert (origin.ref_shown, origin.is_mutable) == (shown, shown == "latest")
    assert (origin.address, origin.host) == ("oci://host.test:5000/a/b", "host.test")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"registry": "me:hunter2@host.test"}, "store a credential"),
        ({"registry": "acme"}, "must be a host"),
        ({"registry": "host.test:70000"}, "must be a host"),
        ({"registry": ""}, "must be a host"),
        ({"repository": "a:v1"}, "must be a path"),
        ({"repository": "a/../b"}, "not the name of an image"),
        ({"tag": "../x"}, "tag is not valid"),
        ({"digest": "sha256:1"}, "digest is not valid"),
        ({"public_key": "hunter2"}, "not an ECDSA, RSA or Ed25519 key"),
        ({"public_key": "-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\nhunter2"}, "a private one"),
    ],
)
def test_bad_settings_are_refused_and_shown_safely(settings, cause):
    origin = OciOrigin(**{"registry": "host.test", "repository": "a", "tag": "v1", **settings})
    with pytest.raises(PilotageError, match=cause) as raised:
        origin.check()
    assert "hunter2" not in f"{raised.value} {origin} {origin.address} {origin.host}"
