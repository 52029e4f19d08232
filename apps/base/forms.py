"""The base of every form on a page, and fields for text as browsers really send it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from apps.base.errors import NotAllowedError
from pilotage.errors import PilotageError
from pilotage.project.problems import InvalidProjectError, Problem


class PageForm(forms.Form):
    """A form only parses. The action decides, and its refusal is shown above what was typed."""

    problems: tuple[Problem, ...] = ()

    @contextmanager
    def refusal_as_error(self) -> Iterator[None]:
        try:
            yield
        except NotAllowedError:
            raise
        except InvalidProjectError as error:
            self.problems = error.problems
            self.add_error(None, "Nothing was changed, because the project would not be valid. Fix the errors below.")
        except PilotageError as error:
            self.add_error(None, str(error))

    @property
    def status(self) -> int:
        return HTTPStatus.BAD_REQUEST if self.errors else HTTPStatus.OK


class RowsForm(PageForm):
    """A form with lists of rows. Each list ends in an empty row, and a script adds more."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._lists: list[forms.BaseFormSet[Any]] = []

    def rows(
        self, name: str, row: type[PageForm], initial: list[dict[str, Any]], most: int, *, can_order: bool = False
    ) -> "forms.BaseFormSet[Any]":
        limits = {"max_num": most, "absolute_max": most, "validate_max": True}
        rows = forms.formset_factory(row, can_order=can_order, can_delete=True, **limits)  # type: ignore[arg-type]
        self._lists.append(rows(self.data if self.is_bound else None, initial=initial, prefix=name))
        return self._lists[-1]

    def is_valid(self) -> bool:
        return all([super().is_valid(), *(each.is_valid() for each in self._lists)])

    @property
    def status(self) -> int:
        return HTTPStatus.BAD_REQUEST if any(each.total_error_count() for each in self._lists) else super().status

    @staticmethod
    def kept(rows: "forms.BaseFormSet[Any]") -> list[dict[str, Any]]:
        filled = rows.ordered_forms if rows.can_order else (each for each in rows if each not in rows.deleted_forms)
        cleaned = (each.cleaned_data for each in filled if each.cleaned_data)
        return [{name: value for name, value in each.items() if name not in ("ORDER", "DELETE")} for each in cleaned]


def text_area(rows: int, placeholder: str = "") -> forms.Textarea:
    return forms.Textarea({"rows": rows, "placeholder": placeholder, "spellcheck": "false"})


def uploaded_text(file: "UploadedFile[bytes] | None", most_bytes: int, too_large: str) -> str:
    if file is None:
        return ""
    if (file.size or 0) > most_bytes:
        raise forms.ValidationError(too_large)
    try:
        return str(file.read(), "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise forms.ValidationError("This file is not UTF-8 text. Save it as UTF-8, or paste it.") from None


class UnechoedTextarea(forms.Textarea):
    """For secrets: what was typed is never sent back, not even with an error."""

    def __init__(self, rows: int, placeholder: str = "") -> None:
        super().__init__({**text_area(rows, placeholder).attrs, "autocomplete": "off"})

    def format_value(self, value: Any) -> None:
        return None


class ExactTextField(forms.CharField):
    """Text with its spaces kept, and without the CRLF that a browser makes of every line break."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class PairsField(forms.Field):
    """A map of strings, written as one `name=value` a line."""

    def __init__(self, *, example: str, **options: Any) -> None:
        super().__init__(required=False, widget=text_area(3, example), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{name}={text}" for name, text in value.items()) if isinstance(value, Mapping) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(initial, data) and bool(initial or (data or "").strip())

    def to_python(self, value: Any) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for number, line in enumerate((value or "").split("\n"), start=1):
            if not line.strip():
                continue
            name, equals, text = (part.strip() for part in line.partition("="))
            if not (name and equals) or "\0" in line:
                raise forms.ValidationError(f"Line {number} is not of the form name=value.")
            if name in pairs:
                raise forms.ValidationError(f"Line {number} sets {name} again. Remove one of the two.")
            pairs[name] = text
        return pairs
