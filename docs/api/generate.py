"""Writes the API reference from signatures and docstrings: `python docs/api/generate.py`.

Only samesplit's own code is read, without its annotations, so that the pages do not depend on the
versions of Python and the libraries.
"""

import importlib
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
ESTIMATORS = (
    "The models and vectorizers are scikit-learn estimators, so they also have `get_params` and "
    "`set_params`, and the vectorizers `fit` and `fit_transform`."
)

# For each page: its package, its introduction, and the public names that lie outside `__all__`.
PAGES = {
    "samesplit": (
        "samesplit",
        "The experiments and what they return, and stored models.",
        [
            "experiments.result:Comparison",
            "experiments.standings:Difference",
            "experiments.audit:Leakage",
            "experiments.tuning:Tuning",
            "experiments.curves:LearningCurve",
            "report:to_csv",
        ],
    ),
    "datasets": ("samesplit.datasets", "Readers, named corpora and their splits.", []),
    "tasks": (
        "samesplit.tasks",
        "Scoring, the values that models return, and what a model of your own builds on. The keys "
        "of `TASKS` are the tasks' names.",
        [
            "tasks.counts:Counts",
            "tasks.qa:ScoredAnswer",
            "tasks.explanation:Explanation",
            "tasks.tagging:Span",
            "tasks.tagging:convert_tags",
            "tasks.tagging:entity_confusion_matrix",
            "tasks.estimator:TaskEstimator",
            "tasks.inputs:ragged",
            "registry:Entry",
        ],
    ),
    "baselines": ("samesplit.baselines", f"Features and classical models. {ESTIMATORS}", []),
    "neural": (
        "samesplit.neural",
        f"PyTorch models, which need the `neural` extra. {ESTIMATORS}",
        [
            "neural.pretraining.filling:Filling",
            "neural.crf:CRF",
            "neural.estimator:UnderfitWarning",
            "neural.estimator:NeuralEstimator",
            "neural.classification.base:NeuralClassifier",
            "neural.tagging.base:NeuralTagger",
        ],
    ),
}

# The first pattern that matches `module.Name` says where to read more.
MANUAL = {
    r"neural\..*(Bow|EmbeddingBag|LSTMTagger|\.CRF$)": "small-neural-models",
    r"\.pretraining\.": "pretraining",
    r"\.segment": "segmentation",
    r"\.qa\.": "question-answering",
    r"\.neural\.": "neural",
    r"CRFTagger|PerceptronTagger": "crf",
    r"\.tagging\.": "tagging",
    r"\.text\.": "features",
    r"\.classification\.|Explanation": "classification",
    r"\.datasets\.": "data",
    r"\.storage\.": "stored-models",
    r"\.tuning\.|\.curves\.": "tuning",
    r"\.experiments\.|\.report\.|evaluate|Counts": "comparing",
    r"": "adding-a-model",
}

# These classes have further members, which are for the library itself.
ONLY = {
    "Task": {"check", "check_X", "check_y", "count", "default_metric"},
    "Counts": {"score", "scores", "per_class", "rule"},
    "Entry": set(),
}
# What the library calls on a model, and so only the author of one needs.
HOOKS = {"export_state", "restore_state", "prepare"}
# Users are given these, and never construct them.
RETURNED = {"Comparison", "Difference", "Leakage", "Tuning", "LearningCurve", "Task", "Counts"}

# The class under which a page first described a method, by its task, call and summary.
Seen = dict[tuple[str, str, str], type]


def is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith("samesplit")


def lineage(thing: Any) -> list[Any]:
    return [part for part in getattr(thing, "__mro__", [thing]) if is_ours(part)]


def one_line(text: str) -> str:
    return " ".join(text.replace("``", "`").split())


def summary(thing: Any) -> str:
    """The first paragraph of the docstring."""
    return one_line(inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0])


def section(thing: Any, title: str) -> str:
    """The body of a numpydoc section."""
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=\n\n\w+\n-+\n|\Z)",
        inspect.cleandoc(thing.__doc__ or ""),
        re.S | re.M,
    )
    return found[1] if found else ""


def arguments(function: Any) -> list[str]:
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(s[0] == "*" for s in shown):
            shown.append("*")
        bare = str(parameter.replace(annotation=parameter.empty, default=parameter.empty))
        default = parameter.default
        if default is parameter.empty:
            shown.append(bare)
        elif callable(default):
            shown.append(f"{bare}={default.__module__}.{default.__name__}")
        else:
            shown.append(f"{bare}={default!r}")
    return [argument for argument in shown if argument != "self"]


def signature_block(path: str, thing: Any) -> str:
    # Lines break only between arguments.
    words = ", ".join(argument.replace(" ", "\0") for argument in arguments(thing))
    lines = textwrap.fill(
        f"{path}({words})", 100, subsequent_indent="    ", break_on_hyphens=False
    ).replace("\0", " ")
    return f"```text\n{lines}\n```"


def attributes(cls: type) -> Iterator[tuple[str, str, str]]:
    """As `members`, for the entries of the docstring's `Attributes` section."""
    entries = re.findall(r"^(\S.*)((?:\n .*)*)", section(cls, "Attributes"), re.M)
    for heading, description in entries:
        names, _, kind = heading.partition(" : ")
        yield names, names, one_line(description or kind)


def members(cls: type) -> Iterator[tuple[str, str, str]]:
    """The name, the call and the summary of each of samesplit's public methods and properties."""
    for name in dict.fromkeys(name for base in lineage(cls) for name in vars(base)):
        if name.startswith("_"):
            continue
        versions = [vars(base)[name] for base in lineage(cls) if name in vars(base)]
        if isinstance(versions[0], property | cached_property):
            call = name
        elif inspect.isfunction(versions[0]) or isinstance(versions[0], classmethod):
            call = f"{name}({', '.join(arguments(getattr(cls, name)))})"
        else:
            continue
        yield name, call, next(filter(None, map(summary, versions)), "")


def link(name: str, page: str = "") -> str:
    return f"[`{name}`]({page}#{name.lower()})"


def describe_class(cls: type, seen: Seen) -> Iterator[str]:
    rows, shared = [], dict[str, list[str]]()
    for name, call, text in {row[0]: row for row in [*attributes(cls), *members(cls)]}.values():
        is_hook = name in HOOKS and cls.__name__ != "TaskEstimator"
        if name.endswith("_") or is_hook or name not in ONLY.get(cls.__name__, {name}):
            continue
        first = seen.setdefault((getattr(cls, "task", cls.__module__), call, text), cls)
        if first is cls or "(" not in call:
            rows.append(f"| `{call}` | " + text.replace("|", "\\|") + " |")
        else:
            shared.setdefault(first.__name__, []).append(f"`{name}`")
    if rows:
        yield "\n".join(["| member | what it does or holds |", "|---|---|", *rows])
    for other, names in shared.items():
        yield f"As in {link(other)}: {', '.join(names)}."


def further_reading(thing: Any) -> str:
    where = f"{thing.__module__}.{thing.__name__}"
    page = next(page for pattern, page in MANUAL.items() if re.search(pattern, where))
    title = (FOLDER.parent / f"{page}.md").read_text("utf-8").partition("\n")[0].lstrip("# ")
    links = [f"[{title}](../{page}.md)"]
    for part in lineage(thing):
        if part is thing or section(part, "Parameters"):
            path = Path(inspect.getfile(inspect.unwrap(part))).as_posix()
            file = path.rpartition("/samesplit/")[2]
            text = "source" if part is thing else f"the parameters of `{part.__name__}`"
            links.append(f"[{text}](../../samesplit/{file})")
    return f"More: {', '.join(links)}."


def describe(path: str, thing: Any, seen: Seen) -> Iterator[str]:
    yield f"## {thing.__name__}"
    is_base = inspect.isclass(thing) and not inspect.isfunction(thing.__init__)
    if thing.__name__ in RETURNED or (is_base and not hasattr(thing, "_fields")):
        yield f"`{path}`"
    else:
        yield signature_block(path, thing)
    yield summary(thing)
    if inspect.isclass(thing):
        yield from describe_class(thing, seen)
    yield further_reading(thing)


def public_names(package: str, others: list[str]) -> dict[Any, str]:
    """Each object and the path to import it from: exports by topic, then the others."""
    module = importlib.import_module(package)
    exports = [(getattr(module, name), name) for name in module.__all__]
    exports = [(thing, name) for thing, name in exports if callable(thing)]
    exports.sort(key=lambda export: (export[0].__module__.split(".")[1:3], export[1]))
    names = {thing: f"{package}.{name}" for thing, name in exports}
    for target in others:
        path = f"samesplit.{target}"
        names.setdefault(pkgutil.resolve_name(path), path.replace(":", "."))
    return names


def pages() -> dict[Path, str]:
    """The text of each page, by its path."""
    written, index, listed = {}, ["| page | names |", "|---|---|"], set()
    for page, (package, introduction, others) in PAGES.items():
        names = {k: v for k, v in public_names(package, others).items() if k not in listed}
        listed.update(names)
        parts, seen = [f"# {package}", f"{introduction} [All names](README.md)."], {}
        for thing, path in names.items():
            parts += describe(path, thing, seen)
        written[f"{page}.md"] = parts
        links = ", ".join(link(thing.__name__, f"{page}.md") for thing in names)
        index.append(f"| [{package}]({page}.md) | {links} |")
    written["README.md"] = [
        "# API reference",
        "Every public name, with its signature and what it does. `help(name)` describes the "
        "parameters and what a model learns, and gives an example. The classes and functions that "
        "are not listed here are internal, and may change.",
        "\n".join(index),
    ]
    notice = "<!-- Do not edit: `python docs/api/generate.py` writes this page. -->"
    return {FOLDER / name: "\n\n".join([notice, *parts]) + "\n" for name, parts in written.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
