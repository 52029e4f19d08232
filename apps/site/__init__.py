"""Settings, URLs, Celery, and the pages that span every app."""
