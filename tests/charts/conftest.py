import pytest


@pytest.fixture
def publish(site, repository):
    def publish(*arguments, also=(), **options):
        site.files = repository.template(*arguments, namespace={"default": site.namespace}, **options)
        return site.publish("web", *also, **dict(also))

    return publish
