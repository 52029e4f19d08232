"""A policy that runs at admission is an instance of its own, so an ordinary plan installs, upgrades and removes it."""

from collections.abc import Iterable, Sequence

from pilotage.objects import Manifest
from pilotage.policy.assets import Credentials, Options, assets
from pilotage.policy.description import Description
from pilotage.policy.modes import Mode, Modes, Waiver
from pilotage.policy.rules import Rule, native
from pilotage.project.resolved import KustomizationRef, ResolvedInstance, ResolvedKustomization
from pilotage.render.sealer import Sealer, TextRecipe
from pilotage.secrets.masking import MASK

RULE_PREFIX, MODULE_PREFIX = "rule:", "module:"


def rule_instance(rule: Rule, mode: Mode, waivers: Sequence[Waiver]) -> ResolvedInstance | None:
    if not (objects := rule.installable and native(rule, mode, waivers)):
        return None
    kustomization = _kustomization("admission", objects)
    return ResolvedInstance(name=RULE_PREFIX + rule.name, template="", kustomizations=(kustomization,))


def module_instance(
    description: Description, code: str, options: Options, credentials: Credentials, modes: Modes
) -> ResolvedInstance:
    """The webhooks follow healthy pods, and go before them, so that the server never calls what is not there."""
    name, entry = MODULE_PREFIX + description.name, f"{description.name}.py"
    shared = options.model_copy(update={"create_namespace": False})  # Plans make it, for all modules together.
    objects = assets(description, {entry: code}, entry, shared, credentials, modes)
    runtime = _kustomization("runtime", (each for each in objects if "webhooks" not in each))
    kustomizations = [runtime.model_copy(update={"namespace": options.namespace, "create_namespace": True})]
    if webhooks := [_sealed(each, credentials.token) for each in objects if "webhooks" in each]:
        after = KustomizationRef(instance=name, kustomization=runtime.name)
        kustomizations.append(_kustomization("webhooks", webhooks).model_copy(update={"depends_on": (after,)}))
    return ResolvedInstance(name=name, template="", kustomizations=tuple(kustomizations))


def _kustomization(name: str, objects: Iterable[Manifest]) -> ResolvedKustomization:
    return ResolvedKustomization(name=name, path=".", values={}, create_namespace=False, objects=tuple(objects))


def _sealed(configuration: Manifest, token: str) -> Manifest:
    """The token stands in each webhook's address, and no plan may show it."""
    sealer = Sealer(configuration)
    for number, webhook in enumerate(configuration["webhooks"]):
        client = webhook["clientConfig"]
        holder, field = (client, "url") if "url" in client else (client["service"], "path")
        recipe = TextRecipe(source=holder[field].replace(token, "${token}"), sensitive={"token": token})
        holder[field] = sealer.field(("webhooks", number, "clientConfig"), recipe, holder[field].replace(token, MASK))
    sealer.finish()
    return configuration
