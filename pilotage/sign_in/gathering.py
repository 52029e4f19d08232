"""All of a cluster's apps, and the one file that they make for each identity provider."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from pilotage import inert_yaml
from pilotage.project.free_form import SettingsError
from pilotage.project.resolved import KustomizationRef, ResolvedCluster, ResolvedKustomization
from pilotage.project.schema.template import Auth
from pilotage.secrets.client_secrets import Encoding
from pilotage.sign_in import authelia, authentik
from pilotage.sign_in.apps import App, Part, app_of


class Provider(NamedTuple):
    title: str
    file_name: str
    types: tuple[str, ...]


PROVIDERS = {
    "authelia": Provider("Authelia", "authelia.yml", authelia.TYPES),
    "authentik": Provider("Authentik", "authentik-blueprint.yaml", authentik.TYPES),
}


@dataclass(frozen=True)
class Entry:
    """One `auth` block, with either a `part` of its provider's file or a `problem`."""

    owner: KustomizationRef
    written: Auth
    app: App | None = None
    part: Part | None = None
    problem: str = ""

    @property
    def auth(self) -> Auth:
        return self.app.auth if self.app else self.written

    @property
    def encoding(self) -> Encoding | None:
        """How its client secret is written, if it has one."""
        return self.part.client.encoding if self.part and self.part.client else None


def gather(cluster: ResolvedCluster) -> list[Entry]:
    """They come by instance and kustomization, so that a new dependency does not reorder Authelia's rules."""
    entries = [
        _entry(KustomizationRef(instance=instance.name, kustomization=spec.name), spec, spec.auth)
        for instance in cluster.instances
        for spec in instance.kustomizations
        if spec.enabled and spec.auth
    ]
    holders: dict[tuple[str, str, str], KustomizationRef] = {}
    return [_unless_taken(each, holders) for each in sorted(entries, key=lambda each: str(each.owner))]


def file_of(cluster: ResolvedCluster, entries: list[Entry], provider: str, *, to_fill: bool = False) -> str:
    """Return a provider's file with placeholders. With `to_fill`, each of them is `"${NAME}"`.

    One faulty app stops the whole file, since leaving it out would take its rules away. So does one whose provider
    is unknown, which may be a misspelling of this one.
    """
    own = [each for each in entries if each.written.provider == provider or each.written.provider not in PROVIDERS]
    if problems := [f"The `auth` of {each.owner}: {each.problem}" for each in own if each.problem]:
        raise SettingsError("\n".join(problems))
    parts = [each.part for each in own if each.part]
    if provider == "authelia":
        return inert_yaml.dump(authelia.document(parts, cluster.sign_in.authelia.default_policy))
    return inert_yaml.dump(authentik.document(parts, cluster.name, from_environment=not to_fill))


def download(cluster: ResolvedCluster, provider: str) -> str:
    entries = gather(cluster)
    if not any(each.written.provider == provider for each in entries):
        raise SettingsError(f"No kustomization on {cluster.name} has an `auth` with `provider: {provider}`. Add one.")
    return file_of(cluster, entries, provider)


def _entry(owner: KustomizationRef, spec: ResolvedKustomization, written: Auth) -> Entry:
    entry = Entry(owner, written)
    if (provider := PROVIDERS.get(written.provider)) is None:
        return replace(entry, problem=f"`provider` must be {' or '.join(PROVIDERS)}.")
    try:
        app = app_of(spec, written)
        entry = replace(entry, app=app)
        if app.auth.type not in provider.types:
            raise SettingsError(f"For {provider.title}, `type` must be one of {', '.join(provider.types)}.")
        return replace(entry, part=(authelia.part_of if written.provider == "authelia" else authentik.part_of)(app))
    except SettingsError as error:
        return replace(entry, problem=str(error))


def _unless_taken(entry: Entry, holders: dict[tuple[str, str, str], KustomizationRef]) -> Entry:
    if not (entry.app and entry.part):
        return entry
    client = entry.part.client
    # Authelia knows a proxied app by its host alone.
    names = {"`app_name`": entry.app.placeholder} if client or entry.written.provider == "authentik" else {}
    for what, name in (names | ({"client id": client.id} if client else {})).items():
        if (holder := holders.setdefault((entry.written.provider, what, name), entry.owner)) != entry.owner:
            problem = f"Its {what} clashes with that of {holder}. Change one, with a variable if they share a template."
            return replace(entry, part=None, problem=problem)
    return entry
