"""What mapping many secrets did, as a page's messages. What may be a surprise is a warning."""

from collections.abc import Collection

from django.contrib import messages
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from apps.secrets.actions import Added, Uploaded
from pilotage.wording import listed


def report_added(request: HttpRequest, result: Added | Uploaded) -> None:
    messages.success(request, f"Mapped {listed(result.added)}." if result.added else "No new secret was mapped.")
    if result.overriding:
        messages.warning(
            request,
            f"Now overriding what this manager inherits, in the same provider: {listed(result.overriding)}. "
            "To inherit one again, remove it under Mappings.",
        )


def report_upload(request: HttpRequest, result: Uploaded) -> None:
    report_added(request, result)
    if result.stored:
        messages.success(request, f"Stored the {_values_of(result.stored)}.")
    if result.replaced:
        messages.success(request, f"Replaced the {_values_of(result.replaced)}.")
    if result.kept:
        step = "To use the file's, map it again and tick “Replace values that are stored already”."
        messages.warning(request, f"Kept the stored {_values_of(result.kept)}. {step}")
    if result.blank:
        messages.warning(request, f"Skipped what has no value in the file: {listed(result.blank)}.")


def _values_of(names: Collection[str]) -> str:
    return f"value{pluralize(len(names))} of {listed(names)}"
