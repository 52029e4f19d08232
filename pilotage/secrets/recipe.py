"""All that is needed to make one Secret, once its values are read. A recipe holds no value."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Self

from pilotage.objects import canonical
from pilotage.secrets.extensions import blaming
from pilotage.secrets.filling import Filling, Share, Source, rule_between, settle
from pilotage.secrets.mapping import KEY_RULE, is_key
from pilotage.secrets.provider import Output, make_provider
from pilotage.secrets.references import Data, Reference, SecretError, SecretValue
from pilotage.wording import listed

MAX_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Built:
    data: dict[str, bytes] = field(repr=False)
    warnings: tuple[str, ...] = ()
    expiries: dict[Reference, datetime] = field(default_factory=dict)
    keys: dict[str, list[str]] = field(default_factory=dict)
    """The keys that each secret went into."""


class SecretRecipe(Data):
    """Its sources come lowest first. `needed` has the keys that workloads are given by name."""

    namespace: str
    name: str
    type: str = "Opaque"
    annotations: dict[str, str] = {}
    sources: tuple[Source, ...]
    needed: tuple[str, ...] = ()

    @classmethod
    def opaque(
        cls, namespace: str, name: str, key: str, reference: Reference, annotations: Mapping[str, str] | None = None
    ) -> Self:
        source = Source(provider=name, fillings=(Filling(secret=f"{name}.{key}", reference=reference, fills=key),))
        return cls(namespace=namespace, name=name, annotations=dict(annotations or {}), sources=(source,))

    @property
    def references(self) -> dict[str, Reference]:
        return {each.secret: each.reference for source in self.sources for each in source.fillings}

    @property
    def known_keys(self) -> list[str]:
        """The keys that it will have. A secret whose value turns out to be a map gives that map's in place of one."""
        return sorted({key for share in self.shares() for key in share.keys})

    @property
    def open_ended(self) -> bool:
        return any(share.open_ended for share in self.shares())

    def __str__(self) -> str:
        return f"Secret {self.namespace}/{self.name}"

    def shares(self) -> list[Share]:
        shares = []
        for source in self.sources:
            with blaming(f"The provider `{source.provider}`"):
                provider = make_provider(source.type, source.options)
            shares += [Share.of(filling, source, provider) for filling in source.fillings]
        return shares

    def check(self) -> None:
        """Raise for whatever is wrong that can be known with no value."""
        with blaming(str(self)):
            claims = _Claims()
            for pool in self._pools():
                known = _Claims()
                for share in pool:
                    known.claim(share, [] if share.input is None else [share.input])
                for share in pool:
                    claims.claim(share, share.keys, beside=pool)

    def build(self, values: Mapping[Reference, SecretValue]) -> Built:
        data: dict[str, bytes] = {}
        expiries: dict[Reference, datetime] = {}
        keys: dict[str, list[str]] = {name: [] for name in self.references}
        warnings: list[str] = []
        with blaming(str(self)):
            claims = _Claims()
            for pool in self._pools():
                output, given = _build_pool(pool, values)
                for name, share in given.owners.items():
                    filled = share.provider.keys_for([name])
                    claims.claim(share, filled, beside=pool)
                    keys[share.filling.secret] += (key for key in filled if key in output.data)
                claims.claim(pool[-1], output.data, beside=pool)
                data |= output.data
                expiries |= {given.owners[name].filling.reference: end for name, end in output.expiries.items()}
                warnings += [*given.warnings, *output.warnings]
            self._check_data(data)
        return Built(data, tuple(f"{self}: {each}" for each in (*warnings, *claims.warnings)), expiries, keys)

    def _pools(self) -> list["_Pool"]:
        """Return the secrets that are built together, once it is sure that they may all share the Secret."""
        shares = self.shares()
        for earlier, later in pairwise(shares):
            if (types := (earlier.provider.secret_type, later.provider.secret_type))[0] != types[1]:
                raise SecretError(
                    f"The secret {earlier} makes it of type {types[0]}, and {later} of type {types[1]}. Give one of "
                    "the providers another Secret."
                )
            name, rule = rule_between(earlier, later)
            if rule == "error":
                raise SecretError(
                    f"The secrets {earlier} and {later} both fill it. Give one of them another Secret, or set the "
                    f"rule `{name}` to merge or overwrite."
                )
        pools: dict[tuple[str, bytes], _Pool] = {}
        for share in shares:
            if share.provider.secret_type != self.type:
                raise SecretError(f"The provider `{share.source.provider}` has changed its type. Make a new plan.")
            options = b"" if share.provider.pools else canonical(share.source.options)
            pools.setdefault((share.source.type, options), []).append(share)
        return list(pools.values())

    def _check_data(self, data: Mapping[str, bytes]) -> None:
        secrets = _listed(self.references)
        if not all(map(is_key, data)):
            raise SecretError(f"A key made from {secrets} is not valid. Have the provider give keys of {KEY_RULE}.")
        if missing := [key for key in self.needed if key not in data]:
            raise SecretError(
                f"A workload is given its key `{missing[0]}`, which the values of {secrets} do not make. If a value "
                "is a map, name one of its keys, or inject its provider whole."
            )
        if sum(map(len, data.values())) > MAX_BYTES:
            raise SecretError(f"The values of {secrets} are over the 1 MiB that a Secret can hold. Split them up.")


_Pool = list[Share]


class _Claims:
    """Which secret gives each input or key. It goes by names alone, so an empty value claims as any other does."""

    def __init__(self) -> None:
        self.owners: dict[str, Share] = {}
        self.warnings: list[str] = []
        self._pools: dict[str, _Pool | None] = {}

    def claim(self, share: Share, names: Iterable[str], beside: _Pool | None = None) -> None:
        """Secrets of one pool may go into one key, as the logins of two registries do."""
        for name in names:
            if name in self.owners and (beside is None or self._pools[name] is not beside):
                # Any other name came out of a value, as a registry's may.
                is_public = beside or name == share.input or name in share.provider.keys_for([name])
                self.warnings.append(settle(self.owners[name], share, f"`{name}`" if is_public else "the same entry"))
            self.owners[name], self._pools[name] = share, beside


def _build_pool(pool: _Pool, values: Mapping[Reference, SecretValue]) -> tuple[Output, _Claims]:
    inputs: dict[str, bytes] = {}
    claims = _Claims()
    for share in pool:
        if share.filling.reference not in values:
            raise SecretError(f"The secret `{share.filling.secret}` has not been read. Read every reference first.")
        given = share.inputs(values[share.filling.reference])
        claims.claim(share, given)
        inputs |= given
    provider = pool[-1].provider
    with blaming(f"The provider `{pool[-1].source.provider}`, filled by {_listed(s.filling.secret for s in pool)}"):
        if missing := [name for name in provider.required if name not in inputs]:
            raise SecretError(f"Nothing gives `{missing[0]}`. Map a secret that fills it, or add it to the map.")
        return provider.build(inputs), claims


def _listed(secrets: Iterable[str]) -> str:
    return listed(f"`{each}`" for each in secrets)
