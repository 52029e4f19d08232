"""How the apps above keep their rows in step with a project. Each signal is sent inside the transaction, so a receiver
that raises undoes the whole change.
"""

from django.dispatch import Signal

# With the locked `project`, `actor` and `bind`, once its templates are indexed. A refreshed source has no actor.
revision_indexed = Signal()

# With the locked `project` and `actor`, just before the row is deleted.
project_deleting = Signal()

# With `project`, which is not locked, once a credential that it may or might use has changed.
credentials_changed = Signal()
