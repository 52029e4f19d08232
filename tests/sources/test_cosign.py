"""Every signature here is made by the real cosign."""

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from pilotage.outbound import UnreachableError
from pilotage.remote.access import Access
from pilotage.sources.cosign import SignatureError
from pilotage.sources.oci import OciOrigin
from tests.support.artifacts import Signer, call, push_layers, push_manifest
from tests.support.stores.fake import Fake

KEYS = {
    "p384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "rsa": lambda: rsa.generate_private_key(65537, 2048),
    "ed25519": ed25519.Ed25519PrivateKey.generate,
}


def push(image, content=b"1"):
    return push_layers(image, "v1", (content, "text/plain", {"org.opencontainers.image.title": "a"}))


def fetch(image, digest, key, mark=""):
    return OciOrigin(*image.split("/", 1), digest=digest, public_key=key).fetch(Access(), mark)


def signature_tag(digest, layout):
    return digest.replace(":", "-") + (".sig" if layout == 2 else "")


@pytest.fixture(scope="module")
def signer(tmp_path_factory):
    return Signer(tmp_path_factory.mktemp("cosign"), ec.generate_private_key(ec.SECP256R1()))


@pytest.fixture(scope="module", params=[2, 3])
def signed(request, registry, signer):
    image = registry.new_image()
    digest = push(image)
    signer.sign(f"{image}@{digest}", request.param)
    return image, digest, request.param


def test_a_signed_artifact_is_fetched(signed, signer):
    image, digest, _ = signed
    assert fetch(image, digest, signer.public_key).tree == {"a": b"1"}


def test_another_key_is_refused_even_for_known_content(signed, signer):
    image, digest, _ = signed
    other = ec.generate_private_key(ec.SECP256R1()).public_key()
    pem = other.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    with pytest.raises(SignatureError, match="not with this public key"):
        fetch(image, digest, pem, fetch(image, digest, signer.public_key).mark)


def test_a_signature_holds_only_for_its_own_digest(signed, signer):
    image, digest, layout = signed
    other = push(image, b"2")
    with pytest.raises(SignatureError, match="has no cosign signature"):
        fetch(image, other, signer.public_key)
    signature = call(image, "GET", f"manifests/{signature_tag(digest, layout)}").json()
    push_manifest(image, signature_tag(other, layout), signature)
    with pytest.raises(SignatureError, match="is for another digest"):
        fetch(image, other, signer.public_key)


def test_an_attestation_is_no_signature(registry, signer):
    image = registry.new_image()
    digest = push(image)
    signer.attest(f"{image}@{digest}")
    with pytest.raises(SignatureError, match="has no cosign signature"):
        fetch(image, digest, signer.public_key)


class WithReferrers(Fake):
    """Turns the registry's fallback tag into the referrers API, whose first page is empty."""

    is_down = False

    def answer(self, request):
        path = request.path
        if "/manifests/sha256-" in path:
            return 404, {}
        if "/referrers/" in path:
            if not request.query:
                return 503 if self.is_down else 200, {"manifests": []}, {"Link": f'<{path}?page=2>; rel="next"'}
            path = path.replace("/referrers/sha256:", "/manifests/sha256-")
        response = httpx.get(f"http://{self.behind}{path}", trust_env=False, verify=False)
        return response.status_code, response.content


@pytest.mark.parametrize("signed", [3], indirect=True)
def test_a_bundle_is_found_by_the_referrers_api(signed, signer, registry):
    image, digest, _ = signed
    with WithReferrers() as front:
        front.behind = registry.host
        image = image.replace(registry.host, f"127.0.0.1:{front.port}")
        assert fetch(image, digest, signer.public_key).tree == {"a": b"1"}
        front.is_down = True
        with pytest.raises(UnreachableError):
            fetch(image, digest, signer.public_key)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("layout", [2, 3])
def test_other_kinds_of_key(registry, tmp_path, kind, layout):
    image, signer = registry.new_image(), Signer(tmp_path, KEYS[kind]())
    digest = push(image)
    signer.sign(f"{image}@{digest}", layout)
    assert fetch(image, digest, signer.public_key).tree == {"a": b"1"}
