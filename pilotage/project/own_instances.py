"""The names of the instances that Pilotage makes of a cluster's nodes, and of its apps' sign-in settings."""

NODES = "pilotage.nodes"
SIGN_IN = {"authelia": "pilotage.authelia", "authentik": "pilotage.authentik"}

RESERVED = frozenset({NODES, *SIGN_IN.values()})
