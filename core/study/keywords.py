"""A study as the keywords of a Python call: the question's keys and `method` stand alone, and sections are dicts.

All names come from the study's own fields, so a new key needs nothing here.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date
from functools import cache
from os import PathLike, fspath
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import networkx as nx
import numpy as np
import pandas as pd

from core.base.options import Options
from core.base.refusal import Refusal, suggestion
from core.data.frames import name_of
from core.graph.formats import dagitty, network
from core.study.study import Study

# The ways in which messages name keys. A quotation is matched too, so that what a user wrote is passed over.
_MENTION = re.compile(
    r"(?P<the>[Tt]he|no) key “(?P<path>[^“”]+)”"
    r"|(?P<key>\w+) = (?P<first>\"[^\"]*\") or (?P<second>\"[^\"]*\") under \[(?P<under>\w+)\]"
    r"|\((?P<said>\w+) = (?P<value>\[\]|\w+|\"[^\"]*\")\)"
    r"|\[(?P<table>\w+)\] (?P<entry>\"[^\"]*\") = (?P<setting>\"\w+\")"
    r"|\((?P<names>“\w+”(?: and “\w+”)?)(?: under \[(?P<within>\w+)\])?\)"
    r"|\[\[?(?P<section>\w+)\]\]?"
    r"|“[^“”]*”"
)


def study_from(keywords: Mapping[str, Any], data: str | None = None) -> Study:
    """`data` is the reference to a frame that came with them."""
    given = {key: value for key, value in keywords.items() if value is not None}
    if unknown := given.keys() - {*Study.model_fields, *_alone()}:
        raise _unknown(min(unknown))
    if data is not None and given.setdefault("data", data) is not data:
        raise Refusal("There are data both in a frame and in data=….", "Pass one of the two.")
    if isinstance(given.get("graph"), nx.Graph):
        given["graph"] = dagitty.write(network.read(given["graph"], name_of))
    for key in given.keys() & _alone():
        section, value = _alone()[key], given.pop(key)
        if isinstance(others := given.get(section, {}), Mapping | Options):
            if dict(others).get(key) is not None:
                raise Refusal(f"“{key}” is given both by itself and within {section}=….", "Pass one of the two.")
            given[section] = {**dict(others), key: value}
    return Study.of(_plain(given, Study))


def with_keywords(study: Study, keywords: Mapping[str, Any]) -> Study:
    """Each replaces the earlier one whole."""
    kept = {key: value for key, value in keywords_of(study).items() if _alone().get(key) not in keywords}
    return study_from({**kept, **keywords})


def keywords_of(study: Study) -> dict[str, Any]:
    keywords = study.model_dump(mode="json", exclude_defaults=True)
    for key, section in _alone().items():
        if key in keywords.get(section, ()):
            keywords[key] = keywords[section].pop(key)
    return {key: value for key, value in keywords.items() if value != {} or key not in _alone().values()}


def keywords_for(study: Study, changed: Study) -> dict[str, Any]:
    """Those that turn the first study into the second."""
    before, after = keywords_of(study), keywords_of(changed)
    keys = [key for key in after | before if after.get(key) != before.get(key)]
    # A section replaces the keywords that stand for its keys, so those are repeated.
    keys += [key for key in after if _alone().get(key) in keys]
    return {key: after.get(key) for key in keys}


def reworded(message: str) -> str:
    """With keywords in place of the keys and sections of a study file."""

    def spelt(found: re.Match[str]) -> str:
        if found["path"]:
            return f"{found['the']} key “{found['path'].removeprefix('question.')}”"
        if found["key"]:
            return " or ".join(_spelt(found["key"], found[value], found["under"]) for value in ("first", "second"))
        if found["said"]:
            return f"({_spelt(found['said'], {'true': 'True', 'false': 'False'}.get(found['value'], found['value']))})"
        if found["table"]:
            return f"{found['table']}={{{found['entry']}: {found['setting']}}}"
        names = re.findall(r"\w+(?=”)", found["names"] or "")
        if names and all(name in _alone() or name in Study.model_fields or _sections_with(name) for name in names):
            return f"({' and '.join(_spelt(name, section=found['within']) for name in names)})"
        return f"{found['section']}=…" if found["section"] in Study.model_fields else found[0]

    return _MENTION.sub(spelt, message)


def _unknown(name: str) -> Refusal:
    near = suggestion(name, [*Study.model_fields, *_alone()], "The keywords are the keys of a study file.")
    return Refusal(f"There is no keyword “{name}”.", f"Pass it as {_spelt(name)}." if _sections_with(name) else near)


def _spelt(key: str, value: str = "…", section: str | None = None) -> str:
    if section is None and key not in _alone() and key not in Study.model_fields:
        section = next(iter(_sections_with(key)), None)
    return f"{key}={value}" if section in (None, "question") else f'{section}={{"{key}": {value}}}'


@cache
def _alone() -> dict[str, str]:
    """The keys of sections that are keywords by themselves, each with its section."""
    question = _fields(Study.model_fields["question"].annotation)
    return {**{key: "question" for key in question if key not in Study.model_fields}, "method": "estimate"}


def _sections_with(key: str) -> list[str]:
    return [name for name, field in Study.model_fields.items() if key in _fields(field.annotation)]


def _fields(annotation: Any, step: object = None) -> dict[str, Any]:
    """Of the kinds of preparation, only those of the one that `step` names."""
    models = [it.model_fields for it in _choices(annotation) if isinstance(it, type) and issubclass(it, Options)]
    named = [fields for fields in models if "step" not in fields or step in get_args(fields["step"].annotation)]
    return {key: field.annotation for fields in named or models for key, field in fields.items()}


def _choices(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _choices(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for choice in get_args(annotation):
            yield from _choices(choice)
    else:
        yield annotation


def _plain(value: Any, annotation: Any) -> Any:
    """A value as a study file would have it: names for labels, lists for arrays, and Python's scalars for NumPy's."""
    choices = list(_choices(annotation))
    held = {get_origin(it): get_args(it) for it in choices}
    if value is None or isinstance(value, Options):
        return value
    if value is True and _fields(annotation):
        return {}
    if isinstance(value, Mapping):
        fields, other = _fields(annotation, value.get("step")), held.get(dict, (str, Any))[1]
        return {name_of(key): _plain(it, fields.get(key, other)) for key, it in value.items() if it is not None}
    if isinstance(value, pd.DataFrame | pd.Series) and str in choices:
        raise Refusal(f"A {type(value).__name__} was passed in place of a name.", "Put it in the frame, and name it.")
    is_many = isinstance(value, Iterable) and not isinstance(value, str)
    if tuple in held:
        items = sorted(value, key=str) if isinstance(value, Set) else value if is_many else [value]
        return [_plain(item, held[tuple][0]) for item in items]
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, PathLike):
        return fspath(value)
    if set(choices) <= {str, type(None)} and type(value) in (int, float, tuple):
        return name_of(value)
    if isinstance(value, pd.Period | date):
        # As a column of them is read: a period by its start, and a time by its own clock.
        moment = value.start_time if isinstance(value, pd.Period) else pd.Timestamp(value).tz_localize(None)
        return str(moment).removesuffix(" 00:00:00")
    return str(value) if isinstance(value, pd.Interval) else value
