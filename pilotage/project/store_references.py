"""From a substitution and its cluster's defaults to the place in a store that they mean."""

from pilotage.project.model import Cluster, Template, locate
from pilotage.project.schema.cluster_secrets import (
    AwsStore,
    DopplerStore,
    OnePasswordStore,
    SopsStore,
    Store,
    StoreToken,
    VaultStore,
)
from pilotage.project.schema.substitutions import (
    AwsSubstitution,
    DopplerSubstitution,
    KubernetesSubstitution,
    OnePasswordSubstitution,
    PluginSubstitution,
    SopsSubstitution,
    StoreSubstitution,
    VaultSubstitution,
)
from pilotage.project.schema.template import Kustomization
from pilotage.secrets.extensions import blaming
from pilotage.secrets.references import Address, Reference, SecretError, parse
from pilotage.secrets.substitution import SUBSTITUTION_TYPES


def store_substitutions(template: Template, kustomization: Kustomization) -> dict[str, StoreSubstitution]:
    """Return the declarations that count, by name, of the variables that a store holds."""
    last = {each.name: each for each in kustomization.substitutions}
    declared = template.declared[kustomization.name]
    return {
        name: each
        for name, each in last.items()
        if isinstance(each, StoreSubstitution) and name in declared and declared[name].origin == "store"
    }


def reference_of(own: StoreSubstitution, template: Template, cluster: Cluster) -> Reference | None:
    """Return None for a type that no installed package knows. Raise SecretError if something is missing."""
    stores = cluster.stores
    store: Store | None
    match own:
        case OnePasswordSubstitution():
            store, address = stores.onepassword, _onepassword(own, stores.onepassword)
        case DopplerSubstitution():
            store, address = stores.doppler, _doppler(own, stores.doppler or DopplerStore())
        case VaultSubstitution():
            store, address = stores.vault, _vault(own, stores.vault or VaultStore())
        case AwsSubstitution():
            store, address = stores.aws, _aws(own, stores.aws or AwsStore())
        case SopsSubstitution():
            store, address = stores.sops, _sops(own, stores.sops or SopsStore(), template, cluster)
        case KubernetesSubstitution():
            store, address = None, address_of(own.path, own.key or own.name)
        case _:
            return plugin_reference(own) if isinstance(own, PluginSubstitution) else None
    connector = own.connector or (store and store.connector) or ""
    must_exist = isinstance(own, KubernetesSubstitution) and own.must_exist
    return Reference(type=own.type, connector=connector, address=address, default=own.default, must_exist=must_exist)


def plugin_reference(own: PluginSubstitution) -> Reference | None:
    if own.type not in SUBSTITUTION_TYPES:
        return None
    with blaming(f"The type `{own.type}`"):
        kind = SUBSTITUTION_TYPES[own.type]
        reference = kind(parse(kind.options_model, own.options, "Its options are not valid")).reference()
        return reference.model_copy(update={"connector": own.connector or reference.connector, "default": own.default})


def token_reference(token: StoreToken, cluster: Cluster) -> Reference:
    store: Store | None
    if token.type == "1password":
        store, address = cluster.stores.onepassword, _op_address(token.ref or "")
    else:
        store, address = cluster.stores.doppler, address_of(f"{token.project}/{token.config}", token.secret)
    return Reference(type=token.type, connector=(store and store.connector) or "", address=address)


def address_of(path: str, key: str | None = None, version: str | None = None) -> Address:
    return parse(Address, {"path": path, "key": key or "", "version": version or ""}, "Its address is not valid")


def _op_address(ref: str) -> Address:
    vault, item, key = ref.removeprefix("op://").split("/", 2)
    return address_of(f"{vault}/{item}", key)


def _onepassword(own: OnePasswordSubstitution, store: OnePasswordStore | None) -> Address:
    if own.ref:
        return _op_address(own.ref)
    if not (store and store.vault):
        raise SecretError("Its item has no vault. Set the cluster's `secrets.onepassword.vault`, or give it a `ref`.")
    return address_of(f"{store.vault}/{own.item}", "/".join(filter(None, (own.section, own.field))))


def _doppler(own: DopplerSubstitution, store: DopplerStore) -> Address:
    project, config = own.project or store.project, own.config or store.config
    if bool(project) != bool(config):
        has, lacks = ("project", "config") if project else ("config", "project")
        raise SecretError(
            f"It has a {has} and no {lacks}. Give it one, or set the cluster's `secrets.doppler.{lacks}`."
        )
    return address_of(f"{project}/{config}" if project else "", own.secret)


def _vault(own: VaultSubstitution, store: VaultStore) -> Address:
    parts = [own.path] if own.path.startswith("/") else [store.mount, store.prefix, own.path]
    path = "/".join(filter(None, ((part or "").strip("/") for part in parts)))
    if "/" not in path:
        raise SecretError("Its path has no mount. Write it as MOUNT/PATH, or set the cluster's `secrets.vault.mount`.")
    return address_of(path, own.key or own.name, own.version)


def _aws(own: AwsSubstitution, store: AwsStore) -> Address:
    prefix = "" if own.secret.startswith("arn:") else store.prefix or ""
    return address_of(prefix + own.secret, own.key, own.version)


def _sops(own: SopsSubstitution, store: SopsStore, template: Template, cluster: Cluster) -> Address:
    if own.file:
        return address_of(locate(template.folder, own.file), own.key or own.name)
    if store.file:
        return address_of(locate(cluster.folder, store.file), own.key or own.name)
    raise SecretError("It has no file. Give it one, or set the cluster's `secrets.sops.file`.")
