import pytest
from celery import Celery

from apps.site.celery import app
from pilotage.local.children import Children
from tests.faults.processes import Broker, Nursery, Workers


@pytest.fixture(scope="session")
def own_broker(tmp_path_factory):
    with Children(tmp_path_factory.mktemp("own-redis")) as children:
        yield Broker(children)


@pytest.fixture(scope="session")
def nursery(own_broker, django_db_setup):
    started = Nursery(own_broker)
    yield started
    started.close()


@pytest.fixture
def workers(transactional_db, nursery, own_broker):
    """What the test queues goes to worker processes, of which one is running, and not to the `worker` thread."""
    own_broker.client.flushall()
    started = Workers(nursery, own_broker)
    started.start()
    with Celery() as sender:
        sender.config_from_object("django.conf:settings", namespace="CELERY")
        sender.conf.broker_write_url = own_broker.url
        yield started
    app.set_current()
    started.close()


@pytest.fixture
def exposed(workers, idle_site, proxy):
    """A site whose workers are processes, and reach the lab by way of `proxy`."""
    idle_site.kubeconfig = proxy.kubeconfig
    return idle_site
