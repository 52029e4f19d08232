"""Templates for the tests' charts."""

from tests.support.charts import secret
from tests.support.plans import annotated, deployment

WEB = {"web.yaml": deployment(image="app:{{ .Chart.Version }}")}
RANDOM = {"keys.yaml": secret(password="randAlphaNum 24")}


def hook(manifest, moments, **more):
    return annotated(
        manifest, {"helm.sh/hook": moments, **{f"helm.sh/hook-{k.replace('_', '-')}": v for k, v in more.items()}}
    )


def summed(template):
    """A Deployment whose pods have the checksum of another template, as many charts' do."""
    wanted = deployment()
    checksum = f'{{{{ include (print .Template.BasePath "/{template}") . | sha256sum }}}}'
    wanted["spec"]["template"]["metadata"]["annotations"] = {"checksum": checksum}
    return wanted
