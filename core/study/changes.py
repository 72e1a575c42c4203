"""What one edit did to a study."""

from collections.abc import Iterator

from core.base.options import Options
from core.question.variant import LISTS
from core.study.study import Study

_OF_THE_GRAPH = {"graph", "identify.adjust", *(f"question.{key}" for key in LISTS)}
# A new graph may bring its own question, or new names for the old one's columns.
_WITH_A_GRAPH = {"question", *(f"question.{key}" for key in ("treatment", "outcome", "treated", "control"))}


def changed_keys(before: Study, after: Study) -> list[str]:
    """Dotted for the keys of a section. A section that came or went with nothing but its defaults is one key."""
    return [key for name, old in before if old != (new := getattr(after, name)) for key in _within(name, old, new)]


def is_graph_edit(before: Study, after: Study) -> bool:
    keys = set(changed_keys(before, after))
    return keys <= (_OF_THE_GRAPH | _WITH_A_GRAPH if "graph" in keys else _OF_THE_GRAPH)


def _within(name: str, old: object, new: object) -> Iterator[str]:
    section = old or new
    if not isinstance(section, Options) or (name == "question" and not (old and new)):
        yield name
        return
    fields = type(section).model_fields
    was, now = (
        {key: getattr(it, key, field.get_default(call_default_factory=True)) for key, field in fields.items()}
        for it in (old, new)
    )
    yield from [f"{name}.{key}" for key in fields if was[key] != now[key]] or [name]
