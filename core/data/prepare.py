"""Replays a study's preparations on its table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.base.refusal import Refusal
from core.base.unsettled import Reply, Unsettled
from core.base.words import counted, listed, quoted
from core.base.work import Work
from core.data import options
from core.data.account import Remark
from core.data.cells import number_text, value_text
from core.data.durations import days_between, open_ends
from core.data.edits import with_column, with_names, with_rows
from core.data.expression import parse
from core.data.from_text import from_text
from core.data.joins import join
from core.data.kinds import Values, as_numbers, as_text, values_of
from core.data.labels import answer_of, find_level
from core.data.launches import launch
from core.data.lineage import inputs_of, kinds_before, sources_of
from core.data.options import Kind, Preparation
from core.data.periods import wide_to_long
from core.data.summaries import one_row_each
from core.data.table import Table
from core.data.uses import Uses, check_sums
from core.text.encoder import Meanings

Wanted = Mapping[str, Kind]
# Reads the file of a join, with these kinds overruled.
ReadJoined = Callable[[options.Join, Wanted], Table]


def prepared(
    table: Table,
    steps: Sequence[Preparation],
    kinds: Wanted,
    read_joined: ReadJoined,
    encoded: Mapping[int, Meanings],
    uses: Uses,
    work: Work,
) -> Table:
    """`kinds` may name a column as it is called at any stage. `encoded` has the texts of steps, by position."""
    wanted = kinds_before(steps, kinds)
    unended = None
    for position, step in enumerate(steps):
        work.report(position / len(steps), "Preparing the data")
        earlier, before, had = table, len(table.remarks), table.kinds
        try:
            table = applied(table, step, wanted, read_joined, encoded.get(position))
        except Unsettled as asked:
            replies = [Reply(reply.label, {"prepare": {position: reply.keys}}) for reply in asked.replies]
            raise Unsettled(asked.seen, asked.question, replies) from None
        except Refusal as refusal:
            raise Refusal(f"Preparation step {position + 1} cannot be done. {refusal.cause}", refusal.remedy) from None
        check_sums(steps, position, table.remarks[before:], uses)
        timing = sources_of(steps[position + 1 :], [uses.duration] if uses.duration else [])
        if isinstance(step, options.DaysBetween | options.Derive) and step.name in timing:
            unended = unended or open_ends(earlier, table, step, position)
        told = (replace(remark, step=position) for remark in table.remarks[before:])
        table = replace(table, remarks=(*table.remarks[:before], *told))
        if isinstance(step, options.Join):
            brought = {name: replace(doubt, step=position) for name, doubt in table.doubts.items() if name not in had}
            table = replace(table, doubts={**table.doubts, **brought})
        if isinstance(step, options.Rename) and step.column in wanted:
            wanted[step.to] = wanted.pop(step.column)
    if unended and uses.duration in table.kinds and table.frame[uses.duration].isna().any():
        raise unended
    return table


def applied(
    table: Table, step: Preparation, wanted: Wanted, read_joined: ReadJoined, encoded: Meanings | None = None
) -> Table:
    if isinstance(step, options.Rename):
        return _rename(table, step)
    columns = table.use(inputs_of(step))
    match step:
        case options.Filter():
            return _filter(table, step, columns, wanted)
        case options.Derive():
            return _derive(table, step, columns, wanted)
        case options.DaysBetween():
            return days_between(table, step, wanted)
        case options.OneRowEach():
            return one_row_each(table, step, wanted)
        case options.Join():
            return join(table, read_joined(step, wanted), step, wanted)
        case options.WideToLong():
            return wide_to_long(table, step, wanted)
        case options.Launch():
            return launch(table, step, wanted)
        case options.Cut():
            return _cut(table, step, columns[step.column], wanted)
        case options.Mentions() | options.Length() | options.Closeness():
            return from_text(table, step, wanted.get(step.name), encoded)
        case options.Merge():
            values, remark = _merged(columns[step.column], step)
        case options.Order():
            values, remark = _ordered(columns[step.column], step)
            table = _answered(table, "order", step.column)
        case options.BlankIsZero():
            values, remark = _zeroed(columns[step.column])
            table = _answered(table, "unmatched", step.column)
        case options.MarkMissing():
            values, remark = _marked(columns[step.column], step)
    return with_column(table, step.column, values, wanted.get(step.column)).noting(remark)


def _evaluated(formula: str, columns: pd.DataFrame) -> tuple[Values, list[Remark]]:
    absent: list[str] = []
    values = parse(formula).evaluate(
        {str(name): values_of(column) for name, column in columns.items()}, len(columns), absent.append
    )
    if not absent:
        return values, []
    text = f"{quoted(formula)} looks for {listed(absent)}, which no row has. Check the spelling."
    return values, [Remark(text, "warning", code="formula", left_out=False)]


def _filter(table: Table, step: options.Filter, columns: pd.DataFrame, wanted: Wanted) -> Table:
    values, remarks = _evaluated(step.keep, columns)
    holds = as_numbers(values)
    if holds is None or not np.isin(np.nan_to_num(holds), (0, 1)).all():
        raise Refusal(f"{quoted(step.keep)} is not a condition.", "Write one that is true or false, such as age >= 18.")
    if not (kept := holds == 1).any():
        why = "".join(f" {remark.text}" for remark in remarks)
        raise Refusal(f"No row has {quoted(step.keep)}.{why}", "Loosen the condition.")
    text = f"Left out by the filter {quoted(step.keep)}: {int((~kept).sum()):,} of {counted(len(kept), 'row')}"
    if unknown := int(np.isnan(holds).sum()):
        text += f", {unknown:,} of them because a gap leaves it open"
    return with_rows(table, table.frame[kept], wanted).noting(Remark(f"{text}."), *remarks)


def _derive(table: Table, step: options.Derive, columns: pd.DataFrame, wanted: Wanted) -> Table:
    values, remarks = _evaluated(step.formula, columns)
    failed = int((pd.isna(values) & columns.notna().all(axis=1).to_numpy()).sum())
    if failed and not parse(step.formula).mentions_blank:
        text = (
            f"{quoted(step.name)} has a gap in {counted(failed, 'row')} where its formula has no value, as on dividing "
            "by zero or taking the log of zero. Say what those rows should get, with “… if … else …”."
        )
        remarks.append(Remark(text, "warning", code="missing"))
    table = with_column(table, step.name, values, wanted.get(step.name), map(str, columns))
    return table.noting(*(replace(remark, columns=(step.name,)) for remark in remarks))


def _cut(table: Table, step: options.Cut, column: pd.Series, wanted: Wanted) -> Table:
    if (numbers := as_numbers(values_of(column))) is None:
        raise Refusal(f"{quoted(step.column)} is not a number, so it has no threshold.", "Merge its levels instead.")
    above = numbers >= step.at
    values = pd.Categorical.from_codes(np.where(np.isnan(numbers), -1, above), ["no", "yes"], ordered=True)
    text = f"{quoted(step.name)} is “yes” in the {counted(int(above.sum()), 'row')} at or above {number_text(step.at)}."
    table = with_column(table, step.name, values, wanted.get(step.name), [step.column])
    return table.noting(Remark(text, left_out=False))


def _rename(table: Table, step: options.Rename) -> Table:
    if step.column not in table.kinds:
        table.use([step.column])
    if step.to in table.kinds and step.to != step.column:
        raise Refusal(f"There is already a column called {quoted(step.to)}.", "Choose another name.")
    return with_names(table, {step.column: step.to})


def _as_labels(column: pd.Series) -> pd.Series:
    if column.dtype == "category":
        return column
    return pd.Series(
        pd.Categorical(values_of(column) if column.dtype.kind == "f" else as_text(values_of(column))), name=column.name
    )


def _merged(column: pd.Series, step: options.Merge) -> tuple[Values, Remark]:
    labels = _as_labels(column).array
    levels = labels.categories.tolist()
    found = {level: find_level(levels, level) for level in step.levels}
    merged = set(found.values()) - {None}
    into = (
        step.into if (existing := find_level(levels, step.into)) is None or existing in merged else value_text(existing)
    )
    codes, names = pd.factorize(
        pd.Index([into if level in merged else value_text(level) for level in levels], dtype="str")
    )
    values = pd.Categorical.from_codes(np.append(codes, -1)[labels.codes], names, ordered=labels.ordered)
    text = f"{counted(int(labels.isin(list(merged)).sum()), 'row')} of {quoted(step.column)} became {quoted(into)}."
    if absent := [value_text(level) for level, match in found.items() if match is None]:
        return values, Remark(f"{text} No row has {listed(absent, last='or')}.", "note", (step.column,), left_out=False)
    return values, Remark(text, left_out=False)


def _ordered(column: pd.Series, step: options.Order) -> tuple[Values, Remark]:
    column = _as_labels(column)
    levels = column.cat.categories.tolist()
    order = list(dict.fromkeys(level for wanted in step.levels if (level := find_level(levels, wanted)) is not None))
    if unplaced := [value_text(level) for level in levels if level not in order]:
        raise Refusal(f"The order of {quoted(step.column)} has no place for {listed(unplaced)}.", "List every level.")
    # As words, so that the order given, and not the size of a code, is what counts from here on.
    values = column.cat.reorder_categories(order, ordered=True).cat.rename_categories(value_text).array
    return values, Remark(
        f"{quoted(step.column)} rises in this order: {listed(map(value_text, order), 8)}.", left_out=False
    )


def _zeroed(column: pd.Series) -> tuple[Values, Remark]:
    gaps = column.isna().to_numpy()
    levels = column.cat.categories.tolist() if column.dtype == "category" else None
    noes = [level for level in levels or () if isinstance(level, str) and answer_of(level) is False]
    if not noes and (numbers := as_numbers(values_of(column))) is not None:
        values, zero = np.where(gaps, 0.0, numbers), "0"
    elif levels is not None and len(levels) == 1 and not noes:
        # A tick box: any one mark means yes.
        values, zero = np.where(gaps, 0.0, 1.0), "0"
    elif levels is not None:
        zero = noes[0] if noes else find_level(levels, "none") or "none"
        values = (column if zero in levels else column.cat.add_categories(zero).cat.as_unordered()).fillna(zero).array
    else:
        raise Refusal(f"{quoted(column.name)} has no zero.", "Choose a column of numbers or labels.")
    text = f"{counted(int(gaps.sum()), 'gap')} in {quoted(column.name)} became {quoted(zero)}."
    return values, Remark(text, left_out=False)


def _marked(column: pd.Series, step: options.MarkMissing) -> tuple[Values, Remark]:
    labels = _as_labels(column).array
    levels = labels.categories.tolist()
    if column.dtype.kind == "f":
        marked = [float(value) for value in pd.to_numeric(list(map(value_text, step.values)), errors="coerce")]
    else:
        marked = [find_level(levels, value) for value in step.values]
    hit = labels.isin(marked) & column.notna().to_numpy()
    values = values_of(column.mask(hit))
    codes = listed(map(value_text, step.values), last="or")
    text = f"Read as gaps in {quoted(step.column)}: {counted(int(hit.sum()), 'value')} of {codes}."
    return values.remove_unused_categories() if column.dtype == "category" else values, Remark(
        text, columns=(step.column,)
    )


def _answered(table: Table, code: str, name: str) -> Table:
    """A step that follows a remark's advice ends that remark for the column."""

    def ended(remark: Remark) -> Remark:
        if remark.code != code or name not in remark.columns:
            return remark
        others = tuple(column for column in remark.columns if column != name)
        return replace(remark, columns=others) if others else replace(remark, weight="detail")

    return replace(table, remarks=tuple(map(ended, table.remarks)))
