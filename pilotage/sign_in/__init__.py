"""From the `auth` of a cluster's kustomizations to the configuration of Authelia or Authentik."""
