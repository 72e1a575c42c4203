"""Puts finished sentences and charts into the analyst's own words.

Everything is written, and cached, with “column” in quotes and with the nouns row, unit and period. So a new label
outdates no result, and code that writes a sentence need know nothing of it.
"""

import html
import re
import textwrap
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from core.base.numbers import with_unit
from core.base.words import capitalised, plural, quoted, with_article
from core.data.statistical import STATISTICAL
from core.study.analysis import Analysis
from core.study.steps.wording import FileWords, file_words
from core.study.study import Study
from core.study.wording import PLACEHOLDER

if TYPE_CHECKING:
    import plotly.graph_objects as go

_LIMIT = r"“(?P<column>[^“”]*)” is (?P<side>at most|over) (?P<limit>−?[\d,]*\.?\d+)(?![\d-])"
_VALUE = r"“(?P<of>[^“”]*)” (?P<verb>is not|is|was|were|had been|being) (?P<value>“[^“”]*”|\d+(?![\w%]|[.,]\d))"
# Not a numbered row, a unit of some amount, or a part of another word.
_NOUN = r"\b(?<!more )(?<!-)(?P<article>[Aa] )?(?P<noun>[Rr]ow|[Uu]nit|[Pp]eriod)(?P<many>s)?\b(?!-| \d| of “)"
_COUNTED = r"\b(?<=more )(?P<noun_after_more>rows|units|periods)\b(?! of “)"
_TAG = re.compile(r"(</?(?:b|i|span)\b[^>]*>|%\{[^}]*\})")


@dataclass(frozen=True)
class Vocabulary:
    study: Study = field(default_factory=Study)
    file: FileWords = field(default_factory=FileWords)

    def __bool__(self) -> bool:
        wording = self.study.wording
        return bool(self._nouns or self.labels or wording.units or wording.levels)

    @cached_property
    def labels(self) -> dict[str, str]:
        return {name: label for name, label in {**self.file.labels, **self.study.wording.labels}.items() if label}

    def said(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text) if self else text

    def named(self, text: str) -> str:
        """For a cell, a tick or an axis, which may also be a bare column's name."""
        name = text.strip()
        if name in self.labels or name in self.study.wording.units:
            unit = self.study.wording.units.get(name)
            return text.replace(name, _opening(self.labels.get(name, name)) + f" ({unit})" * bool(unit))
        name, bracket, unit = text.rpartition(" (")
        return f"{_opening(self.labels[name])}{bracket}{unit}" if name in self.labels else self.said(text)

    def on(self, chart: "go.Figure") -> "go.Figure":
        """Changes the chart itself."""
        if not self:
            return chart
        for axis in (*chart.select_xaxes(), *chart.select_yaxes()):
            self._reword(axis.title, "text")
            self._reword(axis, "ticktext")
        for annotation in chart.layout.annotations:
            self._reword(annotation, "text")
        for trace in chart.data:
            self._reword(trace, "name")
        return chart

    def _reword(self, part: Any, key: str) -> None:
        if isinstance(marked := part[key], str):
            part[key] = self._marked_up(marked)
        elif marked is not None:
            part[key] = [self._marked_up(str(it)) for it in marked]

    def _marked_up(self, marked: str) -> str:
        from core.present import theme

        def piece(text: str) -> str:
            lines = html.unescape(text).split("<br>") if "&lt;br" not in text else [html.unescape(text)]
            if (new := self.named(old := " ".join(lines))) == old:
                return text
            wrapped = textwrap.wrap(new, max(*map(len, lines), 16)) if all(lines) and lines[1:] else [new.rstrip()]
            return "<br>".join(map(theme.label, wrapped)) + "<br>" * text.endswith("<br>")

        return "".join(it if _TAG.fullmatch(it) else piece(it) for it in _TAG.split(marked))

    @cached_property
    def _nouns(self) -> dict[str, tuple[str, str]]:
        wording, question = self.study.wording, self.study.question
        over_time = question is not None and question.assignment.is_over_time
        given = {"row": wording.row, "unit": wording.unit * over_time, "period": wording.period * over_time}
        return {noun: (own, (noun == "row" and wording.rows) or plural(own)) for noun, own in given.items() if own}

    def _name(self, column: str) -> str:
        """The analyst's label is written to stand in a sentence. A file's is not, so it keeps the quotes."""
        return self.study.wording.labels.get(column) or quoted(self.labels.get(column, column))

    @cached_property
    def _phrases(self) -> dict[str, str]:
        wording, question = self.study.wording, self.study.question
        phrases = {quoted(column): self._name(column) for column in self.labels}
        for column, levels in wording.levels.items():
            name, bare = self._name(column), self.labels.get(column, column)
            for level, label in levels.items():
                phrases |= {f"{quoted(column)} {verb} {level}": f"{name} {verb} {label}" for verb in ("is", "is not")}
                phrases[quoted(f"{column} = {level}")] = label
                phrases[f"{column}: {level}"] = f"{bare}: {label}"
                # Only the treatment's levels are named without their column.
                if question and column == question.treatment:
                    phrases.setdefault(quoted(level), label)
        return phrases

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        written = (it for it in PLACEHOLDER.split(self.study.wording.headline)[::2] if re.search(r"\w", it))
        kept, known = (
            "".join(rf"{_fenced(phrase)}|" for phrase in sorted(phrases, key=len, reverse=True))
            for phrases in ({*self.file.verbatim, *written}, self._phrases)
        )
        return re.compile(rf"{_LIMIT}|{kept}{_VALUE}|{known}“[^“”]*”|{_NOUN}|{_COUNTED}")

    def _replacement(self, found: re.Match[str]) -> str:
        noun = found["noun"] or (found["noun_after_more"] or "").removesuffix("s")
        if (column := found["column"]) is not None:
            limit = with_unit(found["limit"], self.study.wording.units.get(column, ""))
            new = f"{self._name(column)} is {found['side']} {limit}"
        elif (column := found["of"]) is not None:
            # A “yes” beside another column is not the treatment's.
            own = self.study.wording.levels.get(column, {}).get(found["value"].strip("“”"), found["value"])
            new = f"{self._name(column)} {found['verb']} {own}"
        elif noun.lower() in self._nouns:
            one, many = self._nouns[noun.lower()]
            new = many if found["many"] or found["noun_after_more"] else one
            new = with_article(new) if found["article"] else new
            return _opening(new) if found[0][0].isupper() else new
        elif (new := self._phrases.get(found[0], found[0])) == found[0]:
            return new
        return _opening(new) if re.search(r"(^|[.?!] )$", found.string[: found.start()][-2:]) else new


def vocabulary_of(analysis: Analysis) -> Vocabulary:
    study, wording = analysis.study, analysis.study.wording
    has_words = (
        PurePath(study.data or "").suffix.lower() in STATISTICAL or wording.row or wording.unit or wording.period
    )
    return Vocabulary(study, analysis.get(file_words)) if has_words and study.has_data else Vocabulary(study)


def _fenced(phrase: str) -> str:
    """So that the level 1 is not found in 10 or 1.5."""
    before, after = (bool(re.match(r"\w", end)) for end in (phrase[0], phrase[-1]))
    return r"(?<!\w)" * before + re.escape(phrase) + r"(?!\w|[.,]\d)" * after


def _opening(text: str) -> str:
    """A name such as iPhone keeps its own capitals."""
    return capitalised(text) if text.partition(" ")[0].islower() else text
