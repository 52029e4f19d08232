import pytest

from pilotage.errors import PilotageError
from pilotage.versions.subjects import Subject


def test_spellings_of_an_image_are_one_subject():
    (subject,) = set(map(Subject.of_image, ["redis", "docker.io/redis:7", "Index.Docker.io:443/library/redis"]))
    assert (str(subject), subject.host) == ("docker.io/library/redis", "registry-1.docker.io")
    assert subject.url == "https://registry-1.docker.io/library/redis"


def test_spellings_of_a_chart_are_one_subject():
    urls = ["https://charts.invalid/a", "HTTPS://Charts.invalid:443/a/", "https://charts.invalid/a/index.yaml"]
    (subject,) = {Subject.of_chart("app", url) for url in urls}
    assert (subject.url, subject.host) == ("https://charts.invalid/a/index.yaml", "charts.invalid")
    in_registry = Subject.of_chart("app", "oci://r.invalid:5000/a/")
    assert in_registry == Subject.of_chart("app", oci="r.invalid:5000/a")
    assert (in_registry.kind, str(in_registry)) == ("oci-chart", "oci://r.invalid:5000/a/app")


@pytest.mark.parametrize(
    "address",
    [
        "",
        "https://me:hunter2@r.invalid/a",
        "oci://me:hunter2@r.invalid",
        "me:hunter2/x@r.invalid",
        "oci://r.invalid/a?token=hunter2",
        "https://r.invalid/a?token=hunter2",
        "oci://r.invalid:99999/a",
        "oci://[:::]/a",
        "file:///charts",
    ],
)
def test_a_bad_address_is_refused_without_its_password(address):
    for make in (Subject.of_image, lambda text: Subject.of_chart("app", text)):
        with pytest.raises(PilotageError) as raised:
            make(address)
        assert "hunter2" not in str(raised.value)
