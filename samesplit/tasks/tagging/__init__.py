"""One tag per word: the task, tag schemes, spans, and what all taggers share."""

from samesplit.tasks.tagging.confusions import entity_confusion_matrix
from samesplit.tasks.tagging.schemes import convert_tags
from samesplit.tasks.tagging.spans import Span
from samesplit.tasks.tagging.task import Tagging

__all__ = ["Span", "Tagging", "convert_tags", "entity_confusion_matrix"]
