"""Classical and neural NLP models, compared on the same split."""

from typing import TYPE_CHECKING

from samesplit.extras import lazy_exports

__version__ = "0.1.0"

if TYPE_CHECKING:
    from samesplit import baselines as baselines
    from samesplit import datasets as datasets
    from samesplit import neural as neural
    from samesplit import report as report
    from samesplit import tasks as tasks
    from samesplit.experiments.comparison import compare as compare
    from samesplit.experiments.curves import learning_curve as learning_curve
    from samesplit.experiments.tuning import tune as tune
    from samesplit.storage import load as load
    from samesplit.storage import save as save
    from samesplit.tasks import evaluate as evaluate

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "baselines": "samesplit.baselines",
        "datasets": "samesplit.datasets",
        "neural": "samesplit.neural",
        "report": "samesplit.report",
        "tasks": "samesplit.tasks",
        "compare": "samesplit.experiments.comparison:compare",
        "learning_curve": "samesplit.experiments.curves:learning_curve",
        "tune": "samesplit.experiments.tuning:tune",
        "load": "samesplit.storage:load",
        "save": "samesplit.storage:save",
        "evaluate": "samesplit.tasks:evaluate",
    },
    advice=" Models are in samesplit.baselines and samesplit.neural.",
)
