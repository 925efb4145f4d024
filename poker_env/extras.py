"""Optional dependencies."""

from importlib.util import find_spec


def require(module: str, extra: str, purpose: str) -> None:
    """Raise an error that names the extra to install, unless `module` can be imported."""
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f"{purpose} needs {module}: install poker-env's extra {extra!r} "
            f"(in a clone, pip install '.[{extra}]')",
            name=module,
        )
