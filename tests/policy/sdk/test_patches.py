import json
import random

import jsonpatch
import pytest

from pilotage.policy.patches import json_patch

KEYS = ["a", "b", "", "-", "0", "a/b", "~", "~1", "é"]
LEAVES = [None, True, False, 0, 1, 1.0, "", "a", "1"]


def generated(chance, depth):
    shape = chance.choice(["leaf", "list", "map"]) if depth else "leaf"
    if shape == "list":
        return [generated(chance, depth - 1) for _ in range(chance.randrange(5))]
    if shape == "map":
        return {key: generated(chance, depth - 1) for key in chance.sample(KEYS, chance.randrange(5))}
    return chance.choice(LEAVES)


def edited(chance, value):
    if chance.random() < 0.15:
        return generated(chance, 2)
    if isinstance(value, dict):
        kept = {key: edited(chance, each) for key, each in value.items() if chance.random() < 0.85}
        return kept | {key: generated(chance, 1) for key in chance.sample(KEYS, chance.randrange(2))}
    if isinstance(value, list):
        kept, place = [edited(chance, each) for each in value if chance.random() < 0.85], chance.randrange(5)
        return kept[:place] + [generated(chance, 1)] * chance.randrange(2) + kept[place:]
    return value


@pytest.mark.parametrize("seed", range(3))
def test_a_patch_leads_to_exactly_the_edited_object(seed):
    chance = random.Random(seed)
    for _ in range(500):
        before = {"spec": generated(chance, 4)}
        after = {"spec": edited(chance, before["spec"])}
        result = jsonpatch.apply_patch(before, list(json_patch(before, after)))
        assert json.dumps(result, sort_keys=True) == json.dumps(after, sort_keys=True)


def test_one_is_not_true():
    assert list(json_patch({"a": [1]}, {"a": [True]})) == [{"op": "replace", "path": "/a/0", "value": True}]


def test_the_order_of_keys_is_no_change():
    assert list(json_patch({"a": 1, "b": 2}, {"b": 2, "a": 1})) == []
