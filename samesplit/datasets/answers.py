"""From questions as files give them to extractive examples."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from samesplit.datasets import limits
from samesplit.datasets.examples import Examples, counted
from samesplit.datasets.options import Request
from samesplit.tasks.qa import Answer, character_span, locate

YES_OR_NO = "whose answer is yes or no"


class Question(NamedTuple):
    """`answers` is None without gold, and a string if it says why the question cannot be used."""

    source: str
    question: str
    context: str
    answers: list[Answer] | str | None
    group: Hashable = None


def _placed(answer: Answer, context: str, source: str) -> Answer:
    """The answer, once its start is known to be right. Stray spaces round it are forgiven."""
    text, start = answer
    if start is None or (start >= 0 and context.startswith(text, start)):
        return answer
    if trimmed := locate(Answer(text.strip(), start), context):
        return trimmed
    found = locate(Answer(text), context)
    fact = f"it is at {found.start}" if found else "it is nowhere in the context"
    raise ValueError(
        f"{source}: the answer {text!r:.60} is not at {start}; {fact}. The context may have been "
        "edited since the offset was counted: correct answer_start or remove it."
    )


def _objection(answers: list[Answer], context: str) -> str | None:
    """Why these answers, whose starts are known to be right, cannot be learned or found."""
    if not answers or answers[0].start is not None:
        return None
    if answers[0].text.lower() in ("yes", "no") and len(answers) == 1:
        # "no" is inside many words, so only the whole word counts.
        return None if re.search(rf"\b{answers[0].text}\b", context) else YES_OR_NO
    return None if character_span(answers, context) else "whose answer is not in the context"


def collect_questions(questions: Iterable[Question], request: Request) -> Examples:
    """The questions that a span of the context answers, or none does. The rest are counted."""
    examples, groups = Examples("qa"), []
    left_out: dict[str, list[str]] = defaultdict(list)
    for source, question, context, answers, group in questions:
        if answers is None:
            raise ValueError(
                f"{source}: the question has no answers. Give an empty list if the context does "
                "not answer it; a file without gold can be used only to predict."
            )
        if not isinstance(answers, str):
            answers = [_placed(answer, context, source) for answer in answers]
            answers = _objection(answers, context) or answers
        if isinstance(answers, str):
            left_out[answers].append(source)
        else:
            examples.add((question, context), answers, source)
            groups.append(group)
    for reason, sources in left_out.items():
        request.note(f"Left out {counted(len(sources), 'question')} {reason}, first {sources[0]}.")
    limits.check_text_lengths([context for _, context in examples.X], examples.sources)
    # With one group, or none, the task groups the questions by their context instead.
    examples.groups = groups if None not in groups and len(set(groups)) > 1 else None
    return examples
