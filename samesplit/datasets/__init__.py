"""Corpora: file readers, named corpora, bundled samples and splitting."""

from typing import TYPE_CHECKING

from samesplit.extras import lazy_exports

if TYPE_CHECKING:
    from samesplit.datasets.corpus import Corpus as Corpus
    from samesplit.datasets.corpus import Split as Split
    from samesplit.datasets.formats.conll_writer import write_conll as write_conll
    from samesplit.datasets.loading import from_arrays as from_arrays
    from samesplit.datasets.loading import load as load
    from samesplit.datasets.named.cache import available as available
    from samesplit.datasets.named.cache import prefetch as prefetch
    from samesplit.datasets.segmenting import exclusive as exclusive
    from samesplit.datasets.segmenting import pseudo_label as pseudo_label
    from samesplit.datasets.streaming import read_inputs as read_inputs

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "Corpus": "samesplit.datasets.corpus:Corpus",
        "Split": "samesplit.datasets.corpus:Split",
        "available": "samesplit.datasets.named.cache:available",
        "exclusive": "samesplit.datasets.segmenting:exclusive",
        "from_arrays": "samesplit.datasets.loading:from_arrays",
        "load": "samesplit.datasets.loading:load",
        "prefetch": "samesplit.datasets.named.cache:prefetch",
        "pseudo_label": "samesplit.datasets.segmenting:pseudo_label",
        "read_inputs": "samesplit.datasets.streaming:read_inputs",
        "write_conll": "samesplit.datasets.formats.conll_writer:write_conll",
    },
)
