import json
import re

from pilotage.secrets.mapping import ManagerSpec
from pilotage.secrets.patterns import UNWORDED, in_words


def test_a_refusal_says_a_pattern_in_words(root, refused):
    answer = root.post("connectors/", {"name": "vault", "type": "vault", "config": {"url": "vault:8200", "token": "t"}})

    refused(answer, 400, "The settings of the Vault or OpenBao connector: url: must start with https:// or http://.")


def test_every_pattern_of_our_own_has_words(root):
    schemas = json.dumps([root.get("secret-types/").json(), ManagerSpec.model_json_schema()])
    patterns = {json.loads(each) for each in re.findall(r'"pattern": ("[^"]*")', schemas)}

    assert len(patterns) > 10
    assert [each for each in patterns if in_words(each) == UNWORDED] == []
