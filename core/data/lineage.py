"""Which columns each preparation reads and makes, known without the data."""

from collections.abc import Iterable, Mapping, Sequence

from core.data.expression import name_in_formula, parse, replacing
from core.data.options import (
    Cut,
    DaysBetween,
    Derive,
    Filter,
    FromText,
    Join,
    Kind,
    Launch,
    Mentions,
    OneRowEach,
    Preparation,
    Rename,
    SummingUp,
    WideToLong,
)


def inputs_of(step: Preparation) -> tuple[str, ...]:
    match step:
        case Filter():
            return parse(step.keep).names
        case Derive():
            return parse(step.formula).names
        case DaysBetween():
            return step.start, step.end
        case OneRowEach():
            return step.unit, *step.summaries, *filter(None, [step.order_by])
        case Join():
            return (step.key,)
        case WideToLong():
            return step.keep
        case Launch():
            return tuple(name for name in (step.time, step.unit, step.starts) if name is not None)
    return (step.column,)


def made_by(step: Preparation) -> str | None:
    """The name that the step brings in. A join's other names are in its file."""
    if isinstance(step, SummingUp):
        return step.count
    if isinstance(step, WideToLong):
        return step.value
    if isinstance(step, Rename):
        return step.to
    return step.name if isinstance(step, Derive | Cut | DaysBetween | Launch | FromText) else None


def names_made(step: Preparation) -> tuple[str, ...]:
    return tuple(filter(None, [made_by(step), step.time if isinstance(step, WideToLong) else None]))


def reading_instead(step: Preparation, old: str, new: str) -> Preparation:
    """The step with `new` wherever it reads the column `old`."""

    def name(it: str | None) -> str | None:
        return new if it == old else it

    match step:
        case Filter():
            return step.changed(keep=replacing(step.keep, old, name_in_formula(new)))
        case Derive():
            return step.changed(formula=replacing(step.formula, old, name_in_formula(new)))
        case DaysBetween():
            return step.changed(start=name(step.start), end=name(step.end))
        case OneRowEach():
            summaries = {name(column): summary for column, summary in step.summaries.items()}
            return step.changed(unit=name(step.unit), order_by=name(step.order_by), summaries=summaries)
        case Join():
            return step.changed(key=new, file_key=step.file_key or old) if step.key == old else step
        case WideToLong():
            return step.changed(keep=tuple(map(name, step.keep)))
        case Launch():
            return step.changed(time=name(step.time), unit=name(step.unit), starts=name(step.starts))
    return step.changed(column=name(step.column))


def readers(steps: Sequence[Preparation], made: str, source: str) -> list[Preparation]:
    """The steps that read `source` on the way to `made`. Both are named as they are after all the steps."""
    found, needed = list[Preparation](), {made}
    for step in reversed(steps):
        if isinstance(step, Rename):
            needed = {step.column if name == step.to else name for name in needed}
            source = step.column if source == step.to else source
        elif (name := made_by(step)) in needed:
            needed = (needed - {name}) | set(inputs_of(step))
            found += [step] * (source in inputs_of(step))
    return found


def sources_of(steps: Sequence[Preparation], names: Iterable[str], *, filters: bool = False) -> set[str]:
    """The columns before these steps from which the named ones come, and if asked, those that choose the rows."""
    needed = set(names)
    for step in reversed(steps):
        if (name := made_by(step)) in needed or (filters and isinstance(step, Filter)):
            needed = (needed - {name}) | set(inputs_of(step))
    return needed


def phrases_behind(steps: Sequence[Preparation], made: str, text: str) -> tuple[str, ...]:
    """The phrases by which alone `made` depends on `text`. Empty if it does not, or does in other ways too."""
    found = readers(steps, made, text)
    mentions = [step for step in found if isinstance(step, Mentions)]
    return tuple(dict.fromkeys(word for step in mentions for word in step.words)) if mentions == found else ()


def kinds_before(steps: Sequence[Preparation], kinds: Mapping[str, Kind]) -> dict[str, Kind]:
    """Overruled kinds under the names that their columns had before these steps."""
    earlier = dict(kinds)
    for step in reversed(steps):
        if isinstance(step, Rename) and step.to in earlier:
            earlier[step.column] = earlier.pop(step.to)
    return earlier


def filtered_on(steps: Sequence[Preparation], suspects: set[str]) -> list[tuple[Filter, str]]:
    """Each filter that reads a suspect, something made from one, or the sole source of one; and that suspect."""
    # A column is known by the step that made it and its first name, whatever it is called later.
    identity: dict[str, tuple[int, str]] = {}
    sources: dict[tuple[int, str], set[tuple[int, str]]] = {}
    sole: dict[tuple[int, str], tuple[int, str]] = {}
    filters = []
    for position, step in enumerate(steps):
        read = {identity.get(name, (-1, name)) for name in inputs_of(step)}
        reach = read.union(*(sources.get(column, ()) for column in read))
        if isinstance(step, Filter):
            filters.append((step, reach))
        elif isinstance(step, Rename):
            identity[step.to] = read.pop()
        elif name := made_by(step):
            identity[name] = position, name
            sources[position, name] = reach
            if len(read) == 1:
                only = read.pop()
                sole[position, name] = sole.get(only, only)
    columns = {name: identity.get(name, (-1, name)) for name in sorted(suspects)}
    return [
        (step, name)
        for step, reach in filters
        for name in [name for name, column in columns.items() if column in reach or sole.get(column) in reach][:1]
    ]
