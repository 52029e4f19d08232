"""Rights as filters, so that a button shows only to those who may press it. The action checks again."""

from django import template

from apps.accounts.access import Placed, Right, may
from apps.accounts.models import User

register = template.Library()


@register.filter
def administers_everything(user: User) -> bool:
    return may(user, Right.ADMINISTER)


@register.filter
def operates(user: User, target: Placed | None = None) -> bool:
    return may(user, Right.OPERATE, target)
