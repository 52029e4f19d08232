"""How the apps above keep their rows in step with a project. Each signal is sent inside the transaction, with the
project locked, so a receiver that raises undoes the whole change.
"""

from django.dispatch import Signal

# With `project`, `actor` and `bind`, once the project's templates are indexed.
revision_indexed = Signal()

# With `project` and `actor`, just before the row is deleted.
project_deleting = Signal()
