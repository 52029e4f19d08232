"""The files that go along with a module: those that it imports from its own folder. Nothing here runs them."""

import ast
import importlib.util
from collections.abc import Iterable, Iterator
from pathlib import Path

from pilotage.policy.kinds import PolicyError


def code_of(module: Path, included: Iterable[Path] = ()) -> dict[str, str]:
    """Return text by its path from the module's folder. `included` is for data, and what no `import` names."""
    folder = module.parent.resolve()
    waiting, code = [_within(folder, each) for each in (module, *included)], {}
    while waiting:
        if (path := waiting.pop()).as_posix() in code:
            continue
        code[path.as_posix()] = text = _text(folder / path)
        if path.suffix == ".py":
            waiting += (each for name in _imports(text, path) for each in _files(name) if (folder / each).is_file())
    return dict(sorted(code.items()))


def _within(folder: Path, path: Path) -> Path:
    if not (parent := path.parent.resolve()).is_relative_to(folder):
        raise PolicyError(f"{path} is not in the module's folder, so the module could not find it. Move it there.")
    return parent.relative_to(folder) / path.name


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise PolicyError(f"{path} cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise PolicyError(f"{path} is not UTF-8 text. Save it as that, or put it in the image.") from None


def _imports(text: str, path: Path) -> Iterator[str]:
    """Each name after `from ... import` may be a file too."""
    try:
        for node in ast.walk(ast.parse(text.encode())):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), ".".join(path.parent.parts))
                yield from (f"{base}.{each.name}" for each in node.names)
    except SyntaxError as error:
        raise PolicyError(f"{path}, line {error.lineno}: {error.msg}.") from None
    except ImportError:
        raise PolicyError(f"{path} has a relative import that leaves its package. Import by the full name.") from None


def _files(name: str) -> Iterator[Path]:
    package = Path()
    for part in name.split("."):
        yield package / f"{part}.py"
        package /= part
        yield package / "__init__.py"
