"""What an experiment needs to know of an estimator, whether it is ours or anybody's."""

import inspect
import sys
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import cloudpickle
from sklearn.base import clone

from samesplit import registry
from samesplit.storable import Storable
from samesplit.tasks.base import Task

Models = Mapping[str, Any] | Iterable[Any] | str | None


def parameters(estimator: Any, deep: bool = True) -> dict[str, Any]:
    return estimator.get_params(deep=deep) if hasattr(estimator, "get_params") else {}


def parts(estimator: Any) -> list[Any]:
    """The estimator and every estimator inside it."""
    inner = (value for value in parameters(estimator).values() if not isinstance(value, type))
    return [estimator, *(value for value in inner if hasattr(value, "get_params"))]


def final_step(estimator: Any) -> Any:
    return final_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def is_neural(estimator: Any) -> bool:
    modules = (cls.__module__ for part in parts(estimator) for cls in type(part).__mro__)
    return any(module.startswith(("samesplit.neural", "torch", "skorch")) for module in modules)


def wants_gpu(estimator: Any) -> bool:
    """Whether it would use a GPU if there were one."""
    devices = (getattr(part, "device", "cpu") for part in parts(estimator))
    return is_neural(estimator) and any(str(device) != "cpu" for device in devices)


def has_gpu() -> bool:
    torch = sys.modules.get("torch")  # already imported if any model could use it
    return torch is not None and (torch.cuda.is_available() or torch.backends.mps.is_available())


def fit_takes(estimator: Any, keyword: str) -> bool:
    return keyword in inspect.signature(estimator.fit).parameters


def fresh(estimator: Any, **params: Any) -> Any:
    """An unfitted copy, with some parameters changed."""
    copy = clone(estimator, safe=False)
    return copy.set_params(**params) if params else copy


def seeded_copies(estimator: Any, n_seeds: int, default_seed: int) -> list[Any]:
    """A copy per seed, counting up from the estimator's own; one copy if it takes no seed."""
    first_seeds = {
        name: int(value) if isinstance(value, Integral) else default_seed
        for name, value in parameters(estimator).items()
        if name.rpartition("__")[2] == "random_state"
    }
    return [
        fresh(estimator, **{name: seed + i for name, seed in first_seeds.items()})
        for i in range(n_seeds if first_seeds else 1)
    ]


def size_in_bytes(model: Any) -> int | None:
    """The length of its pickle, the one measure that suits every model; None if it has none."""

    class Meter:
        n_bytes = 0

        def write(self, data: Any) -> None:
            self.n_bytes += memoryview(data).nbytes

    meter = Meter()
    try:
        cloudpickle.dump(model, meter)
    except Exception:  # whatever a foreign model holds, it still gets its scores
        return None
    return meter.n_bytes


def resolve_model(model: Any, task: Task) -> Any:
    """The estimator that a registered name stands for, or `model` itself once checked."""
    if isinstance(model, str):
        return registry.find(task.model_family, model).create()
    if isinstance(model, type):
        raise TypeError(f"{model.__name__} is a class. Pass an instance: {model.__name__}().")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise TypeError(f"A model needs fit and predict, which {model!r:.60} lacks.")
    declared = getattr(model, "task", None)
    if isinstance(model, Storable) and declared not in (task.name, task.model_family):
        raise ValueError(
            f"{type(model).__name__} is for {declared}, but the corpus is {task.name}."
        )
    return model


def resolve_models(models: Models, task: Task) -> dict[str, Any]:
    """Name to estimator. None is the task's classical line-up."""
    if models is None:
        models = [entry.name for entry in registry.entries(task.model_family) if entry.lineup]
    if isinstance(models, str) or hasattr(models, "fit"):
        models = [models]
    if not isinstance(models, Mapping):
        listed = list(models)
        models = {m if isinstance(m, str) else type(m).__name__: m for m in listed}
        if len(models) < len(listed):
            raise ValueError("Two models have the same name. Pass a dict from name to model.")
    if not models:
        raise ValueError("There are no models to fit. Leave `models` out for the default line-up.")
    return {str(name): resolve_model(model, task) for name, model in models.items()}
