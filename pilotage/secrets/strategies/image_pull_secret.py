"""Registry credentials for pulling the pod's images."""

from pilotage.objects import dig
from pilotage.secrets.extensions import Options
from pilotage.secrets.references import SecretError
from pilotage.secrets.strategy import Delivery, Strategy
from pilotage.secrets.workloads import Target


class ImagePullSecret(Strategy[Options]):
    name = "imagePullSecret"
    title = "Image pull secret"

    def keys_used(self, delivery: Delivery) -> None:
        if delivery.secret_type not in ("kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"):
            raise SecretError(f"A Secret of type {delivery.secret_type} cannot pull images. Use a docker provider.")

    def apply(self, delivery: Delivery, target: Target) -> None:
        name = delivery.secret_name
        target.add(target.pod, "imagePullSecrets", {"name": name}, lambda each: dig(each, "name"), f"`{name}`")
