from django.contrib import admin

from apps.activity.models import Event
from apps.base.admin import ReadOnlyAdmin


@admin.register(Event)
class EventAdmin(ReadOnlyAdmin):
    fields = ["at", "actor_name", "verb", "message", "project", "cluster", "plan", "before", "after"]
    list_display = ["at", "actor_name", "verb", "message"]
    list_filter = ["verb", "project"]
    search_fields = ["message", "actor_name"]
