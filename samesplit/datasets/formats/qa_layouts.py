"""The JSON layouts of SQuAD, MRQA, HotpotQA and simplified Natural Questions."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from samesplit.datasets.answers import YES_OR_NO, Question
from samesplit.datasets.tables.questions import read_answers
from samesplit.tasks.qa import Answer, locate

Record = dict[str, Any]
# From the file's name, the record's place and the record to its questions.
Layout = Callable[[str, str, Record], Iterator[Question]]


def _mrqa_answers(entry: Record, context: str, source: str) -> list[Answer]:
    """The first span of each detected answer, whose end is inclusive, then the other spellings."""
    spans = [found["char_spans"][0] for found in entry["detected_answers"] if found["char_spans"]]
    for span in spans:
        if not 0 <= span[0] <= span[1] < len(context):
            raise ValueError(f"{source}: the span {span!r:.40} is not in the context. Correct it.")
    answers = [Answer(context[span[0] : span[1] + 1], span[0]) for span in spans]
    texts = {answer.text for answer in answers}
    others = read_answers(entry.get("answers"), None, source)
    return answers + [answer for answer in others if answer.text not in texts]


def _paragraph(name: str, place: str, record: Record, group: Any = None) -> Iterator[Question]:
    """A context and its questions: a line of MRQA, or a part of a SQuAD article."""
    if "header" in record and "qas" not in record:
        return
    context = record["context"]
    for entry in record["qas"]:
        key = entry.get("id", entry.get("qid"))
        source = place if key is None else f"{name}#{key}"
        answers: list[Answer] | None = None
        if entry.get("is_impossible") is True:
            answers = []
        elif "detected_answers" in entry:
            answers = _mrqa_answers(entry, context, source)
        elif entry.get("answers") is not None:
            answers = read_answers(entry["answers"], None, source)
        yield Question(source, entry["question"], context, answers, group)


def _squad(name: str, place: str, article: Record) -> Iterator[Question]:
    for paragraph in article["paragraphs"]:
        yield from _paragraph(name, place, paragraph, str(article.get("title") or place))


def _hotpotqa(name: str, place: str, record: Record) -> Iterator[Question]:
    """The context is all the paragraphs, each under its title."""
    supporting = set(map(tuple, record.get("supporting_facts", [])))
    context, text = "", record.get("answer")
    answers: list[Answer] | str | None = None if text is None else [Answer(str(text))]
    is_placed = False
    for paragraph in record["context"]:
        title, sentences = paragraph[0], paragraph[1]
        context += f"\n\n{title}\n" if context else f"{title}\n"
        for number, sentence in enumerate(sentences):
            # The answer may occur many times; the mention that counts is in a supporting sentence.
            if text and not is_placed and (title, number) in supporting:
                found = locate(Answer(str(text)), sentence)
                if found and found.start is not None:
                    answers, is_placed = [Answer(found.text, len(context) + found.start)], True
            context += sentence
    if text in ("yes", "no"):
        answers = YES_OR_NO
    source = f"{name}#{record['_id']}" if "_id" in record else place
    yield Question(source, record["question"], context, answers)


def _short_answers(annotations: list[Record], context: str) -> list[Answer] | str:
    tokens, answers = context.split(" "), []
    for annotation in annotations:
        if len(annotation["short_answers"]) == 1:
            span = annotation["short_answers"][0]
            first, end = span["start_token"], span["end_token"]
            answers.append(
                Answer(" ".join(tokens[first:end]), sum(map(len, tokens[:first])) + first)
            )
    if answers:
        return answers
    if any(annotation["yes_no_answer"] != "NONE" for annotation in annotations):
        return YES_OR_NO
    if any(annotation["short_answers"] for annotation in annotations):
        return "whose answer is several spans"
    if any(annotation["long_answer"]["start_token"] >= 0 for annotation in annotations):
        return "with only a long answer"
    return []


def _natural_questions(name: str, place: str, record: Record) -> Iterator[Question]:
    """The context is the whole page: narrowing it to the long answer would give the gold away."""
    context = record["document_text"]
    answers = _short_answers(record["annotations"], context) if "annotations" in record else None
    page = record.get("document_url") or None
    yield Question(place, record["question_text"], context, answers, page and str(page))


def layout_of(record: Any) -> Layout | None:
    """The layout that a file's first record shows."""
    if not isinstance(record, dict):
        return None
    if "paragraphs" in record and "question" not in record and "text" not in record:
        return _squad
    if "qas" in record or (list(record) == ["header"] and isinstance(record["header"], dict)):
        return _paragraph
    if "document_text" in record and "question_text" in record:
        return _natural_questions
    if "question" in record and isinstance(record.get("context"), list):
        return _hotpotqa
    return None


def questions(layout: Layout, name: str, records: Iterable[tuple[str, Any]]) -> Iterator[Question]:
    for place, record in records:
        try:
            for item in layout(name, place, record):
                if not (isinstance(item.question, str) and isinstance(item.context, str)):
                    raise TypeError("the question or the context is not a string")
                yield item
        except (KeyError, IndexError, TypeError, AttributeError, RecursionError) as error:
            fault = f"has no {error}" if isinstance(error, KeyError) else f"is malformed ({error})"
            raise ValueError(f"{place}: the record {fault}. Compare it with the others.") from None
