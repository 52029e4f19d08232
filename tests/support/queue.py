"""Celery on the real Redis, with a real worker in a thread of the test process."""

import time

import pytest
from celery.contrib.testing.worker import start_worker
from celery.worker import state
from django.db.models.signals import post_migrate

from apps.base import installation
from apps.site.celery import app

QUEUES = ["plan", "apply", "check", "fetch", "default"]


@pytest.fixture(scope="session", autouse=True)
def _no_django_permissions():
    """Pilotage uses none, and making them again after every flush is most of the cost of a short test."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.fixture(autouse=True)
def _forget_installation():
    """Each test has an empty database, and so keys of its own."""
    installation.load.cache_clear()


@pytest.fixture(scope="session")
def broker(redis_url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("django.conf.settings.REDIS_URL", redis_url)
        patch.setenv("CELERY_BROKER_URL", redis_url.replace("unix://", "redis+socket://", 1))
        yield app


@pytest.fixture(scope="session")
def _running_worker(broker):
    with start_worker(broker, pool="threads", concurrency=4, queues=QUEUES, perform_ping_check=False) as running:
        yield running


@pytest.fixture
def worker(transactional_db, _running_worker):
    """Tasks that the test sends are run. Nothing sweeps: call `apps.plans.tasks.sweep` for that."""
    yield _running_worker
    _running_worker.app.control.purge()
    while state.reserved_requests:
        time.sleep(0.02)
