from pilotage.secrets.masking import LAST_APPLIED, MASK, mask_secret
from tests.render.rendering import manifest


def test_it_keeps_keys_and_hides_values_without_changing_its_argument():
    def secret(hidden):
        metadata = {"annotations": {LAST_APPLIED: hidden, "team": "shop"}}
        return manifest("Secret", metadata=metadata, data={"a": hidden}, stringData={"b": hidden})

    original = secret("hunter2")
    assert mask_secret(original) == secret(MASK)
    assert original == secret("hunter2")


def test_it_hides_values_of_the_wrong_shape():
    assert mask_secret(manifest("Secret", stringData="password=hunter2"))["stringData"] == MASK


def test_it_leaves_other_kinds():
    other = manifest("Secret", api_version="example.com/v1", data={"a": "b"})
    assert mask_secret(other)["data"] == {"a": "b"}
