"""A module: the capabilities at the top level of one Python file, in order, with its settings."""

import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from pilotage.objects import Manifest
from pilotage.policy.capability import Action, Binding, Capability
from pilotage.policy.helpers import sanitize_name
from pilotage.policy.kinds import PolicyError
from pilotage.policy.matching import Operation, has_mark, metadata_of, namespace_of
from pilotage.policy.reachability import obstacles
from pilotage.policy.settings import Settings

_IMPORTED_AS = "pilotage_policy_module"


class Module:
    def __init__(self, capabilities: Sequence[Capability], settings: Settings | None = None, name: str = "") -> None:
        self.capabilities, self.settings = tuple(capabilities), settings or Settings()
        self.name = self.settings.name or sanitize_name(name) or "module"
        self.bindings = tuple(binding for each in self.capabilities for binding in each.bindings)
        names = [each.name for each in self.capabilities]
        if repeated := next((each for each in names if names.count(each) > 1), None):
            raise PolicyError(f"There are two capabilities called {repeated}. Rename one.")
        faults = (f"{each} can never match: {why}." for each in self.bindings for why in obstacles(each, self.settings))
        if text := "\n".join(faults):
            raise PolicyError(text)

    def bound_to(self, *actions: Action) -> list[Binding]:
        return [binding for binding in self.bindings if binding.action in actions]

    def finalizer_of(self, capability: Capability) -> str:
        return f"{self.name}.policy.pilotage.dev/{capability.name}"

    def miss(self, binding: Binding, operation: Operation | None, manifest: Manifest) -> str:
        """Return why a binding passes by an object of its kind, or nothing if it matches."""
        metadata, within = metadata_of(manifest), binding.capability.namespaces
        namespace = namespace_of(binding.filters.kind, metadata)
        if namespace in self.settings.ignored_namespaces:
            return f"the module ignores the namespace {namespace}"
        for key, value in self.settings.ignored_labels.items():
            if has_mark(metadata.get("labels"), key, value):
                return f"the module ignores objects with the label {key}"
        if within and namespace not in within:
            return f"it is not in its capability's namespaces: {', '.join(within)}"
        return binding.filters.miss(operation, manifest)


def load_module(path: Path) -> Module:
    """Run a file, which may import others from its own folder."""
    code = sys.modules[_IMPORTED_AS] = ModuleType(_IMPORTED_AS)
    code.__file__ = str(path)
    sys.path.append(str(path.resolve().parent))
    try:
        # An import would keep bytecode beside the file, and miss an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(code))
    except (Exception, SystemExit) as error:
        raise PolicyError(_where(error, path)) from None
    capabilities = list(dict.fromkeys(each for each in vars(code).values() if isinstance(each, Capability)))
    settings = [each for each in vars(code).values() if isinstance(each, Settings)]
    if not capabilities:
        raise PolicyError(f'{path} has no capability at its top level. Add one: `hygiene = Capability("hygiene")`.')
    if len(settings) > 1:
        raise PolicyError(f"{path} has more than one Settings at its top level. Keep one.")
    return Module(capabilities, next(iter(settings), None), path.stem)


def _where(error: BaseException, path: Path) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}."
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    cause = str(error) if isinstance(error, PolicyError) else f"{type(error).__name__}: {error}"
    return f"{path}, line {lines[-1]}: {cause}" if lines else f"{path}: {cause}"
