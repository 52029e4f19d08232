import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "apps.site.settings")

app = Celery("pilotage")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Django's request threads would otherwise send their tasks through Celery's unconfigured default app.
app.set_default()
