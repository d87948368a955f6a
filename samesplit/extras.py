"""Late imports: they keep start-up short and say how to install what is missing."""

import difflib
import importlib
import importlib.util
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any


def check_installed(module: str, extra: str) -> None:
    """Raise with the install command if `module` is missing, without importing it."""
    if importlib.util.find_spec(module) is None:
        raise ModuleNotFoundError(
            f'{module} is not installed. Install it with: pip install "samesplit[{extra}]"',
            name=module,
        )


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, which the extra named `extra` provides."""
    check_installed(module.partition(".")[0], extra)
    return importlib.import_module(module)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a mistyped choice: the nearest match, then all the choices."""
    choices = list(known)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{suggestion} Choose from: {', '.join(choices)}."


def lazy_exports(
    package: str, targets: Mapping[str, str], advice: str = ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """`__getattr__`, `__dir__` and `__all__` for a package that imports names on first use."""

    def get(name: str) -> Any:
        if name not in targets:
            raise AttributeError(unknown_name(f"name in {package}", name, targets) + advice)
        return pkgutil.resolve_name(targets[name])

    return get, lambda: sorted(targets), sorted(targets)
