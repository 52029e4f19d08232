"""Settings, from the environment variables that docs/install.md lists."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext
from django.utils.functional import SimpleLazyObject

from pilotage import assets
from pilotage.home import home
from pilotage.secrets.keyring import derive
from pilotage.secrets.master_key import NEXT_VARIABLE, VARIABLE, MasterKey

django_stubs_ext.monkeypatch()

PILOTAGE_MASTER_KEY = MasterKey(home() / "secret.key", os.environ.get(VARIABLE, ""), os.environ.get(NEXT_VARIABLE, ""))
PILOTAGE_URL = os.environ.get("PILOTAGE_URL", "").rstrip("/")
PILOTAGE_LEASE_SECONDS = float(os.environ.get("PILOTAGE_LEASE_SECONDS") or 30)
PILOTAGE_CHECK_SECONDS = float(os.environ.get("PILOTAGE_CHECK_SECONDS") or 300)
PILOTAGE_SCAN_SECONDS = float(os.environ.get("PILOTAGE_SCAN_SECONDS") or 900)
PILOTAGE_VERSIONS_SECONDS = float(os.environ.get("PILOTAGE_VERSIONS_SECONDS") or 3600)
REDIS_URL = os.environ.get("REDIS_URL", "")

# Lazy, as the key's file is made only once the database is known to have no key of its own.
SECRET_KEY = SimpleLazyObject(lambda: derive(PILOTAGE_MASTER_KEY.candidates()[0], "django").hex())
DEBUG = False

_public = urlsplit(PILOTAGE_URL)
_hosts = [_public.hostname or "", *os.environ.get("PILOTAGE_ALLOWED_HOSTS", "").split(",")]
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *(host.strip() for host in _hosts if host.strip())]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PILOTAGE_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_NAME = "pilotage_session"
CSRF_COOKIE_NAME = "pilotage_csrf"

INSTALLED_APPS = [
    "apps.base",
    "apps.accounts",
    "apps.activity",
    "apps.projects",
    "apps.clusters",
    "apps.secrets",
    "apps.versions",
    "apps.policies",
    "apps.plans",
    "apps.rollouts",
    "apps.imports",
    "apps.exports",
    "apps.handover",
    "apps.site",
    "apps.site.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "apps.site.health.HealthMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "apps.base.api.middleware.ApiErrorMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.site.middleware.PagePolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "apps.site.middleware.SignInMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

FILE_UPLOAD_HANDLERS = ["apps.base.uploads.InMemoryUploads"]

ROOT_URLCONF = "apps.site.urls"
WSGI_APPLICATION = "apps.site.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [assets.folder("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [f"apps.site.templatetags.{name}" for name in ("components", "rights", "states")],
        },
    }
]

# Files are served from where they are installed, so there is nothing to collect.
STATIC_URL = "/static/"
STATICFILES_DIRS = [assets.folder("static")]
WHITENOISE_USE_FINDERS = True


def _database(url: str | None, default: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": default}
    if url:
        config = dict(dj_database_url.parse(url))
    if config["ENGINE"].endswith("sqlite3"):
        # IMMEDIATE makes writers queue for the lock, where the default lets one fail halfway through.
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL",
        }
    return {**config, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}


DATABASES = {"default": _database(os.environ.get("DATABASE_URL"), home() / "pilotage.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.base.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["apps.base.api.parsing.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.base.api.parsing.Negotiation",
    "DEFAULT_FILTER_BACKENDS": ["apps.base.api.filtering.Filters", "rest_framework.filters.SearchFilter"],
    "DEFAULT_PAGINATION_CLASS": "apps.base.api.pagination.Pagination",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "apps.base.api.schema.Schema",
    "EXCEPTION_HANDLER": "apps.base.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Pilotage",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN` with every call. Tokens are made on the account page.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "ENUM_NAME_OVERRIDES": {
        "InstanceStateEnum": "apps.clusters.models.Instance.State",
        "StatusEnum": "apps.plans.models.Plan.Status",
        "VersionStatusEnum": "apps.versions.models.Cell.Status",
        "RolloutStatusEnum": "apps.rollouts.models.Rollout.Status",
        "TargetStateEnum": "apps.rollouts.models.Target.State",
        "ModeEnum": "apps.policies.models.policy.MODES",
        "SecretStateEnum": "apps.secrets.models.Use.State",
    },
}

TIME_ZONE = "UTC"
USE_I18N = False

# The database holds the truth and messages hold only ids, so Redis may lose any of them: the sweep sends them again.
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_ACCEPT_CONTENT = ["json"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Nobody waits for Redis: a message that cannot be sent at once is left to the sweep.
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0, "interval_step": 0}
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 2}
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "plans.sweep", "schedule": 2, "options": {"expires": 2}}}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"apps": {"level": "INFO"}, "django.request": {"level": "ERROR"}},
}
