"""Users, their roles and their API tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.accounts import tokens
from apps.accounts.access import Right, require
from apps.accounts.models import Grant, Role, Token, User
from apps.accounts.signals import audit
from apps.base.errors import ActionError, ConflictError
from apps.base.models import Installation

if TYPE_CHECKING:
    from apps.clusters.models import Environment
    from apps.projects.models import Project

FIRST_ADMIN = "admin"


def create_first_admin(password: str, token: str = "") -> User:
    """Create the user who sets up all the others. The caller has checked that there is no user yet."""
    with transaction.atomic():
        admin = User.objects.create_user(FIRST_ADMIN, password=password)
        Grant.objects.create(user=admin, role=Role.ADMIN)
        if token:
            Token.objects.create(user=admin, name="bootstrap", digest=tokens.digest(token))
        audit(None, "user.created", f"created the user {admin}, as admin of everything")
    return admin


def create_user(user: User, username: str, password: str = "", *, email: str = "") -> User:
    """A user with no password cannot sign in, and acts through tokens alone."""
    require(user, Right.ADMINISTER)
    account = User(username=User.normalize_username(username), email=email)
    with _as_refusal():
        account.clean_fields(exclude=["password"])
        if password:
            validate_password(password, account)
    account.set_password(password or None)
    with _one_at_a_time():
        if User.objects.filter(username__iexact=account.username).exists():
            raise ConflictError(f"There is already a user {account}. Choose another name.", code="name_taken")
        account.save()
        audit(user, "user.created", f"created the user {account}")
    return account


def edit_user(user: User, account: User, *, email: str) -> None:
    require(user, Right.ADMINISTER)
    account.email = email
    with _as_refusal():
        account.clean_fields(exclude=["password", "username"])
    with transaction.atomic():
        account.save(update_fields=["email"])
        audit(user, "user.edited", f"changed the email address of {account}")


def change_password(user: User, password: str) -> None:
    """Replace one's own password. The caller has asked for the old one."""
    with _new_password(user, password):
        audit(user, "user.password_changed", "changed their password")


def set_password(user: User, account: User, password: str) -> None:
    """Replace someone's password without knowing the old one. This ends their sessions."""
    require(user, Right.ADMINISTER)
    with _new_password(account, password):
        audit(user, "user.password_set", f"set the password of {account}")


def set_active(user: User, account: User, active: bool) -> None:
    """Users are deactivated and never deleted, so that plans and events go on naming them."""
    require(user, Right.ADMINISTER)
    with _one_at_a_time():
        if User.objects.filter(pk=account.pk).exclude(is_active=active).update(is_active=active):
            _require_an_admin()
            done = "activated" if active else "deactivated"
            audit(user, f"user.{done}", f"{done} the user {account}")
    account.is_active = active


def grant_role(
    user: User, grantee: User, role: str, project: "Project | None" = None, environment: "Environment | None" = None
) -> Grant:
    """Granting what is already held returns the grant that holds it."""
    require(user, Right.ADMINISTER)
    if role not in Role.values:
        raise ActionError(f"There is no role {role}. Choose one of: {', '.join(Role.values)}.")
    if project and environment:
        raise ActionError("A grant is for a project or for an environment, not both. Make one grant for each.")
    with _one_at_a_time():
        grant, created = Grant.objects.get_or_create(user=grantee, role=role, project=project, environment=environment)
        if created:
            audit(user, "grant.created", f"made {grantee} {role} of {grant.scope}", project_id=grant.project_id)
    grantee.forget_grants()
    return grant


def revoke_grant(user: User, grant: Grant) -> None:
    require(user, Right.ADMINISTER)
    with _one_at_a_time():
        deleted, _ = Grant.objects.filter(pk=grant.pk).delete()
        if deleted:
            _require_an_admin()
            message = f"took the role {grant.role} of {grant.scope} from {grant.user}"
            audit(user, "grant.revoked", message, project_id=grant.project_id)
    grant.user.forget_grants()


def create_token(
    user: User, name: str, expires_at: datetime | None = None, *, owner: User | None = None
) -> tuple[Token, str]:
    """Return a new token with its text, which is not kept. Only an admin may name another owner."""
    owner = owner or user
    if owner != user:
        require(user, Right.ADMINISTER)
    if expires_at and expires_at <= timezone.now():
        raise ActionError("The token would already have expired. Give a time in the future, or none.")
    plain = tokens.generate()
    token = Token(user=owner, name=name, digest=tokens.digest(plain), expires_at=expires_at)
    with _as_refusal():
        token.clean_fields()
    with transaction.atomic():
        token.save()
        audit(user, "token.created", f"created the token {token} for {owner}")
    return token, plain


def revoke_token(user: User, token: Token) -> None:
    if token.user != user:
        require(user, Right.ADMINISTER)
    with transaction.atomic():
        deleted, _ = Token.objects.filter(pk=token.pk).delete()
        if deleted:
            audit(user, "token.revoked", f"revoked the token {token} of {token.user}")


@contextmanager
def _new_password(account: User, password: str) -> Iterator[None]:
    with _as_refusal():
        validate_password(password, account)
    account.set_password(password)
    with transaction.atomic():
        account.save(update_fields=["password"])
        yield


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        fields = error.message_dict if hasattr(error, "error_dict") else {"password": error.messages}
        raise ActionError(" ".join(error.messages), details={"fields": fields}) from None


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Without the lock, the last two admins could each remove the other."""
    with transaction.atomic():
        Installation.objects.select_for_update().first()
        yield


def _require_an_admin() -> None:
    unscoped = Grant.objects.filter(role=Role.ADMIN, project=None, environment=None)
    if not User.objects.filter(Q(is_superuser=True) | Q(grants__in=unscoped), is_active=True).exists():
        raise ConflictError(
            "That would leave nobody who is admin of everything. Grant that role to someone else first.",
            code="last_admin",
        )
