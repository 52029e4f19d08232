"""The pack's rules about images: those of containers, and those mounted as volumes."""

from collections.abc import Sequence

from pilotage.policy.rules.checks import CONTAINERS, Checks, literal, none_of

VARIABLES = (
    CONTAINERS,
    (
        "pulls",
        "variables.containers + object.spec.?volumes.orValue([]).filter(v, has(v.image))"
        ".map(v, {'name': dyn(v.name), 'image': dyn(v.image.reference), 'isVolume': dyn(true)})",
    ),
)
_NAME = "(has(c.isVolume) ? 'volume ' : 'container ') + c.name + ' (' + c.image + ')'"

NO_LATEST_TAG = Checks(
    VARIABLES,
    (
        # A colon before the last slash is that of a registry's port.
        none_of(
            "variables.pulls",
            "!c.image.contains('@') && (c.image.endsWith(':latest') || c.image.endsWith(':')"
            " || c.image.lastIndexOf(':') <= c.image.lastIndexOf('/'))",
            "The image is not pinned in {}. Give it a digest, or a tag other than latest.",
            _NAME,
        ),
    ),
)


def allowed_registries(registries: Sequence[str]) -> Checks:
    message = f"The registry is not allowed in {{}}. Use an image from {' or '.join(registries)}."
    return Checks(VARIABLES, (none_of("variables.pulls", f"!({_comes_from(registries)})", message, _NAME),))


def to_verify(registries: Sequence[str]) -> str:
    """Return CEL that lists each image whose signature counts, paired with the words that name it."""
    return f"variables.pulls.map(c, {_comes_from(registries) if registries else 'true'}, [{_NAME}, string(c.image)])"


def _comes_from(registries: Sequence[str]) -> str:
    """A prefix ends where a part of the name does, so that ghcr.io/shop is neither ghcr.io/shopping nor a port."""
    prefixes = []
    for registry in registries:
        host, _, path = registry.rstrip("/").partition("/")
        host = "docker.io" if host == "index.docker.io" else host
        prefixes += [f"{host}/{path}{end}" for end in "/:@"] if path else [f"{host}/"]
    # As for a container runtime, the first part is a host only if it could not be the name of an account.
    full_name = (
        "[c.image.split('/', 2)].map(parts, size(parts) == 1 ? 'docker.io/library/' + c.image"
        " : parts[0] in ['docker.io', 'index.docker.io']"
        " ? (parts[1].contains('/') ? 'docker.io/' : 'docker.io/library/') + parts[1]"
        " : parts[0].contains('.') || parts[0].contains(':') || parts[0] == 'localhost'"
        " || parts[0] != parts[0].lowerAscii() ? string(c.image) : 'docker.io/' + c.image)"
    )
    return (
        f"!c.image.contains('/..') && {full_name}"
        f".exists(name, {literal(prefixes)}.exists(prefix, (name + '@').startsWith(prefix)))"
    )
