"""One user for each role, granted for everything, and API clients that sign in as a script does."""

import pytest
from rest_framework.test import APIClient

from apps.accounts.actions import create_token
from apps.accounts.models import Grant, Role, User

PASSWORD = "correct horse battery"


def make_user(username, role=None, *, project=None, environment=None):
    user = User.objects.create_user(username, password=PASSWORD)
    if role:
        Grant.objects.create(user=user, role=role, project=project, environment=environment)
    return user


@pytest.fixture
def admin(db):
    return make_user("admin", Role.ADMIN)


@pytest.fixture
def operator(db):
    return make_user("operator", Role.OPERATOR)


@pytest.fixture
def approver(db):
    return make_user("approver", Role.APPROVER)


@pytest.fixture
def viewer(db):
    return make_user("viewer", Role.VIEWER)


class Client(APIClient):
    """Sends JSON unless told otherwise. A path with no leading slash starts at /api/v1/."""

    default_format = "json"

    def generic(self, method, path, *arguments, **options):
        return super().generic(
            method, path if path.startswith(("/", "http")) else f"/api/v1/{path}", *arguments, **options
        )


@pytest.fixture
def api(db):
    """`api(user)` gives a client with a real token of that user."""
    clients = {}

    def client_of(user):
        if user not in clients:
            _, plain = create_token(user, "tests")
            clients[user] = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {plain}"})
        return clients[user]

    return client_of
