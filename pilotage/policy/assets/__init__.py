"""The objects that run a module in a cluster. docs/policy-assets.md is the guide."""

from pilotage.policy.assets.credentials import Credentials, new_credentials, renewed
from pilotage.policy.assets.manifests import assets
from pilotage.policy.assets.options import Options

__all__ = ["Credentials", "Options", "assets", "new_credentials", "renewed"]
