from apps.policies.models.installation import ModuleInstallation, RuleInstallation
from apps.policies.models.policy import Module, Policy, Setting, Waiver
from apps.policies.models.scan import Finding, Scan

__all__ = ["Finding", "Module", "ModuleInstallation", "Policy", "RuleInstallation", "Scan", "Setting", "Waiver"]
