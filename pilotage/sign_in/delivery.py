"""Each identity provider's file as a Secret, in an instance of its own, so that a fault holds back nothing else."""

from pilotage.objects import Manifest
from pilotage.project.free_form import SettingsError
from pilotage.project.own_instances import SIGN_IN
from pilotage.project.resolved import ResolvedCluster, ResolvedInstance, ResolvedKustomization, SignInSecret
from pilotage.render.checks import encode_secret
from pilotage.render.sealer import Sealer, TextRecipe
from pilotage.secrets.masking import MASK
from pilotage.secrets.references import Address, Reference
from pilotage.sign_in.apps import App
from pilotage.sign_in.gathering import PROVIDERS, Entry, file_of, gather

# A Secret's data is masked in a diff, so reviewers read the same file here, with placeholders.
OUTLINE = "pilotage.dev/with-placeholders"
LONGEST_OUTLINE = 200_000


def with_sign_in(cluster: ResolvedCluster, *, offline: bool = False) -> ResolvedCluster:
    """Call this once secrets are mapped. `offline` is for where no mappings are known: all are taken to exist."""
    delivered = {provider: place for provider in PROVIDERS if (place := cluster.sign_in.delivery(provider))}
    if not delivered:
        return cluster
    entries, instances = gather(cluster), []
    for provider, (namespace, name) in delivered.items():
        try:
            secret = _secret(cluster, entries, provider, {"name": name, "namespace": namespace}, offline)
        except SettingsError as error:
            secret = SignInSecret(problem=str(error))
        kustomization = ResolvedKustomization(name="sign-in", path=".", namespace=namespace, values={}, sign_in=secret)
        instances.append(ResolvedInstance(name=SIGN_IN[provider], template="", kustomizations=(kustomization,)))
    return cluster.model_copy(update={"instances": (*instances, *cluster.instances)})


def source_of(cluster: ResolvedCluster, app: App) -> Reference | str | None:
    """Return where an app's client secret is read, or the text of a `sensitive` variable, or None if nothing has it."""
    if app.variable is None:
        return cluster.mapped.get(app.secret_name)
    return app.variable.reference if app.variable.text is None else app.variable.text


def _secret(
    cluster: ResolvedCluster, entries: list[Entry], provider: str, metadata: Manifest, offline: bool
) -> SignInSecret:
    text, key = file_of(cluster, entries, provider, to_fill=True), PROVIDERS[provider].file_name
    clients = [(e, e.app, e.encoding) for e in entries if e.written.provider == provider and e.app and e.encoding]
    sources: dict[str, Reference | str] = {}
    for entry, app, _ in clients:
        if (source := source_of(cluster, app)) is None and not offline:
            raise SettingsError(
                f"The `auth` of {entry.owner} has no client secret. Map a secret called {app.secret_name} for this "
                "cluster, or set `config.client_secret` to a secret variable, as `${name}`."
            )
        sources[app.placeholder] = Reference(address=Address()) if source is None else source
    if len(text.encode()) <= LONGEST_OUTLINE:
        metadata = metadata | {"annotations": {OUTLINE: text}}
    manifest = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "Opaque", "stringData": {key: text}}
    references = {name: each for name, each in sources.items() if isinstance(each, Reference)}
    if sources:
        recipe = TextRecipe(
            source=text,
            declared=tuple(sources),
            sensitive={name: each for name, each in sources.items() if isinstance(each, str)},
            references=references,
            encodings={app.placeholder: encoding for _, app, encoding in clients},
        )
        shown, sealer = text, Sealer(manifest)
        for name in sources:
            shown = shown.replace(f"${{{name}}}", MASK)
        manifest["stringData"] = {key: sealer.field(("stringData", key), recipe, shown)}
        sealer.finish()
    encode_secret(manifest)
    return SignInSecret(manifest=manifest, references=references)
