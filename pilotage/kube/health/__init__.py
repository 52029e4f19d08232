"""Whether an object is doing what it was asked to.

`assess` judges from the object alone. `diagnose` asks the cluster why one is not healthy, and whether waiting can help.
"""

from pilotage.kube.health.assessment import assess, assess_absent
from pilotage.kube.health.diagnosis import diagnose
from pilotage.kube.health.expressions import HealthExpression
from pilotage.kube.health.verdict import Health, State

__all__ = ["Health", "HealthExpression", "State", "assess", "assess_absent", "diagnose"]
