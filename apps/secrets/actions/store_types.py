"""What a path with no key is in Pilotage's own connector types. Of a plug-in's, neither is assumed."""

ONE_VALUE_AT_A_PATH = ("builtin", "env", "aws-secrets")
MAP_AT_A_PATH = ("vault", "1password", "sops", "kubernetes")
