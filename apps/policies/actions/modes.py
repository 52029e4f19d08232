from collections.abc import Mapping

from django.db import transaction

from apps.accounts.models import User
from apps.activity.actions import record
from apps.clusters.locks import lock_all
from apps.clusters.models import Environment
from apps.policies.actions.rights import require_admin
from apps.policies.models import Policy, Setting
from apps.policies.spreading import reached_by, spread_from
from pilotage.policy.modes import Mode

_EVERYWHERE = "everywhere else"


@transaction.atomic
def set_modes(user: User, policy: Policy, modes: Mapping[Environment | None, Mode | None]) -> None:
    """No environment stands for the default, and no mode removes a setting. Those that are not named stay."""
    require_admin(user, policy)
    lock_all(reached_by(policy))
    Policy.objects.filter(pk=policy.pk).select_for_update(no_key=True).values_list("pk").first()
    before = _described(policy)
    for environment, mode in modes.items():
        if mode:
            Setting.objects.update_or_create(policy=policy, environment=environment, defaults={"mode": mode.value})
        else:
            policy.settings.filter(environment=environment).delete()
    if (after := _described(policy)) != before:
        message = f"changed the modes of {policy}"
        record(user, "policy.modes_set", message, project_id=policy.project_id, before=before, after=after)
        spread_from(policy)
    policy.refresh_from_db()


def _described(policy: Policy) -> dict[str, str]:
    rows = policy.settings.order_by("pk").values_list("environment__name", "mode")
    return {name or _EVERYWHERE: mode for name, mode in rows}
