"""When a version was published, as far as its maker says."""

from datetime import UTC, datetime, timedelta

from pilotage.objects import dig
from pilotage.remote.registry import Registry, json_object
from pilotage.remote.web import RemoteError

MAX_CONFIG_BYTES = 8 * 2**20
SPARED_PULLS = 20

_CREATED = "org.opencontainers.image.created"
# Reproducible builds date their images to the year 1, 1970 or 1980.
_EARLIEST = datetime(2013, 1, 1, tzinfo=UTC)
_CLOCK_SKEW = timedelta(minutes=10)


def plausible(text: object, now: datetime) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(text))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
    return moment if _EARLIEST <= moment <= now + _CLOCK_SKEW else None


def created(registry: Registry, tag: str, now: datetime) -> datetime | None:
    """Read the annotation of the index or of its first platform, and failing that the image's config."""
    if registry.pulls_left is not None and registry.pulls_left <= SPARED_PULLS:
        raise RemoteError(
            f"The date of {registry.repository}:{tag} was not read, to leave the last allowed pulls to clusters. "
            "Wait, or store a credential with a higher limit."
        )
    manifest = registry.manifest(tag).content
    if moment := plausible(dig(manifest, "annotations", _CREATED), now):
        return moment
    if isinstance(platforms := manifest.get("manifests"), list):
        # Attestations are listed beside the images, under the platform "unknown".
        digests = (dig(each, "digest") for each in platforms if dig(each, "platform", "os") != "unknown")
        if not (first := next(digests, None)):
            return None
        manifest = registry.manifest(str(first)).content
        if moment := plausible(dig(manifest, "annotations", _CREATED), now):
            return moment
    if not (digest := dig(manifest, "config", "digest")):
        return None
    config = json_object(registry.blob(digest, MAX_CONFIG_BYTES), f"The config of {registry.repository}:{tag}")
    return plausible(config.get("created"), now)
