from apps.plans.models.change import Change
from apps.plans.models.inventory import InventoryItem
from apps.plans.models.plan import Lease, Plan, PlannedInstance
from apps.plans.models.step import Step

__all__ = ["Change", "InventoryItem", "Lease", "Plan", "PlannedInstance", "Step"]
