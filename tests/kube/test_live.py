import pytest

from pilotage.kube.live import FEW, read_live
from pilotage.objects import ObjectKey
from tests.support.access import config_map, manifest, put


@pytest.mark.parametrize("selector", ["", "no-such=label"])
def test_objects_in_many_namespaces_are_found(kube, namespace, selector):
    keys = [ObjectKey("", "ConfigMap", f"{namespace}-{number}", "settings") for number in range(FEW + 2)]
    for key in keys[1:]:
        put(kube, manifest("v1", "Namespace", "", key.namespace))
        put(kube, config_map(key.namespace))

    assert read_live(kube, dict.fromkeys(keys, "v1"), selector).keys() == set(keys[1:])
