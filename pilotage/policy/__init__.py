"""Policies in Python: what a module imports. docs/policies.md is the guide."""

from pilotage.policy.capability import Capability
from pilotage.policy.events import Event, PermanentError
from pilotage.policy.helpers import owner_reference, sanitize_name
from pilotage.policy.kinds import PolicyError
from pilotage.policy.request import Request
from pilotage.policy.settings import Settings

__all__ = [
    "Capability",
    "Event",
    "PermanentError",
    "PolicyError",
    "Request",
    "Settings",
    "owner_reference",
    "sanitize_name",
]
