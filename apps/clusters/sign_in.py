"""A cluster's apps and identity providers, as people may see them. Nothing here holds a secret's value."""

from typing import NamedTuple

from apps.clusters.inputs import inputs_of
from apps.clusters.models import Cluster
from pilotage.project.own_instances import SIGN_IN
from pilotage.project.resolved import ResolvedCluster
from pilotage.sign_in.delivery import source_of
from pilotage.sign_in.gathering import PROVIDERS, Entry, gather


class AppState(NamedTuple):
    """`secret_source` is `variable`, `mapping` or `missing`, and empty for an app that needs no client secret."""

    instance: str
    kustomization: str
    provider: str
    type: str
    name: str
    external_host: str
    secret_name: str
    secret_source: str
    problem: str


class ProviderState(NamedTuple):
    """`namespace` and `secret` are empty unless plans deliver its file."""

    name: str
    title: str
    file_name: str
    instance: str
    namespace: str
    secret: str
    app_count: int
    can_download: bool


class SignInState(NamedTuple):
    providers: list[ProviderState]
    apps: list[AppState]


def sign_in_of(cluster: Cluster) -> SignInState:
    if cluster.orphaned:
        return SignInState([], [])
    resolved = inputs_of(cluster).cluster
    apps = [_app(resolved, entry) for entry in gather(resolved)]
    providers = []
    for name, provider in PROVIDERS.items():
        own = [each for each in apps if each.provider == name]
        namespace, secret = resolved.sign_in.delivery(name) or ("", "")
        is_sound = bool(own) and not any(each.problem for each in own)
        providers.append(
            ProviderState(
                name, provider.title, provider.file_name, SIGN_IN[name], namespace, secret, len(own), is_sound
            )
        )
    return SignInState(providers, apps)


def _app(cluster: ResolvedCluster, entry: Entry) -> AppState:
    name = source = ""
    if (app := entry.app) and entry.encoding:
        name = app.secret_name
        source = "missing" if source_of(cluster, app) is None else "variable" if app.variable else "mapping"
    owner, auth = entry.owner, entry.auth
    return AppState(
        instance=owner.instance,
        kustomization=owner.kustomization,
        provider=entry.written.provider,
        type=auth.type,
        name=auth.app_name,
        external_host=auth.external_host or "",
        secret_name=name,
        secret_source=source,
        problem=entry.problem,
    )
