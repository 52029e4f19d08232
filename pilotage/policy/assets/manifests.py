"""All of a module's objects, made from its description, so that none of its code runs."""

import json
from collections.abc import Mapping

from pilotage.objects import Manifest
from pilotage.policy.assets.bindings import needs_watcher
from pilotage.policy.assets.credentials import Credentials
from pilotage.policy.assets.mounted import config_maps, secrets
from pilotage.policy.assets.names import Names
from pilotage.policy.assets.options import Options
from pilotage.policy.assets.rights import rights
from pilotage.policy.assets.webhooks import webhook_configurations
from pilotage.policy.assets.workloads import Workloads
from pilotage.policy.description import Description
from pilotage.policy.kinds import PolicyError
from pilotage.policy.modes import Modes

_ALL_ENFORCED = Modes()


def assets(
    description: Description,
    code: Mapping[str, str],
    entry: str,
    options: Options,
    credentials: Credentials,
    modes: Modes = _ALL_ENFORCED,
) -> list[Manifest]:
    """Return them in the order in which to apply them. `code` is text by relative path, and `entry` one of its keys.

    `modes` names capabilities. The same arguments always give the same objects.
    """
    options.check()
    names = Names(description.name, options.namespace)
    webhooks = list(webhook_configurations(description, options, credentials, modes))
    if not (webhooks or needs_watcher(description)):
        raise PolicyError(f"{description.name} has nothing to run. Give a capability a binding or a schedule.")
    made: list[Manifest] = []
    if options.create_namespace:
        made.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": options.namespace}})
    made += [*rights(description, names), *secrets(names, credentials), *config_maps(names, code, entry, modes)]
    workloads = Workloads(names, options, credentials, code, entry, description.settings.env)
    if webhooks and not options.url:
        made += workloads.of("admission")
    if needs_watcher(description) and not options.url:
        made += workloads.of("watcher")
    # Copied, so that an edit to one part changes no other part, and not the options.
    copied: list[Manifest] = json.loads(json.dumps(made + webhooks))
    return copied
