"""The default features: attributes of a word and of its neighbours, alone and together.

A template lists (attribute, offset) parts. At each word it gives one feature, such as
``lower[-1],lower=in,oslo``.
"""

from samesplit.baselines.tagging.spelling import ATTRIBUTES

# The value that every attribute has beyond the ends of the sentence.
EDGE, EDGE_ID = "<EDGE>", 0

Template = tuple[tuple[str, int], ...]


def _at(attribute: str, *offsets: int) -> Template:
    return tuple((attribute, offset) for offset in offsets)


# Stored models refer to these by position, so a change here is a change of the file format.
TEMPLATES: tuple[Template, ...] = (
    *(_at(attribute, 0) for attribute in ATTRIBUTES),
    *(_at("lower", offset) for offset in (-2, -1, 1, 2)),
    *(_at("suffix3", offset) for offset in (-1, 1)),
    *(_at("usual_tags", offset) for offset in (-1, 1)),
    *(_at("lower", *offsets) for offsets in ((-1, 0), (0, 1), (-1, 1))),
    *(_at("kind", *offsets) for offsets in ((-2, -1), (-1, 0), (0, 1), (1, 2), (-1, 0, 1))),
    *(_at("suffix2", *offsets) for offsets in ((-1, 0), (0, 1))),
    *(_at("usual_tags", *offsets) for offsets in ((-1, 0), (0, 1), (1, 2))),
    (("usual_tags", 0), ("kind", 0)),
)
# The first templates read one word's spelling, so they are looked up once for each distinct word.
N_OF_ONE_WORD = len(ATTRIBUTES) + 6
# What the others read.
CONTEXT_ATTRIBUTES = ("lower", "kind", "suffix2", "usual_tags")


def template_name(template: Template) -> str:
    return ",".join(f"{name}[{offset:+}]" if offset else name for name, offset in template)
