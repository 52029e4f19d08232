"""The edits behind the dashboard's forms.

Each takes a loaded project and returns its new files, with comments, order, quoting and line endings kept.
Whether the result is valid is for `load_project` to say, as for any other revision.
"""

from pilotage.project.editing.charts import NewChart, add_chart
from pilotage.project.editing.clusters import put_cluster, put_instance, remove_cluster, remove_instance
from pilotage.project.editing.errors import EditError
from pilotage.project.editing.files import file_path, new_project, put_file, remove_file
from pilotage.project.editing.templates import put_template, remove_template

__all__ = [
    "EditError",
    "NewChart",
    "add_chart",
    "file_path",
    "new_project",
    "put_cluster",
    "put_file",
    "put_instance",
    "put_template",
    "remove_cluster",
    "remove_file",
    "remove_instance",
    "remove_template",
]
