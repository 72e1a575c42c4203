"""What an answer rests on, in a word, a sentence and a formula."""

from core.base.words import listed, quoted
from core.present.identify.formula import TEXT, Notation, written_out
from core.whatif.answer import QueryResult
from core.whatif.options import Change

_LABELS = {
    "graph": "Rests on the graph",
    "experiment": "Needs an experiment to settle",
    "model": "Rests on the model’s assumptions",
}
_LUCK = (
    "It assumes that each case would keep its luck: the same gap above or below what is expected of it, or the same "
    "rank among cases like it. No data can test that."
)


def label(answer: QueryResult) -> str:
    return "From the written model" if answer.written else _LABELS[answer.footing.rests_on]


def sentences(answer: QueryResult) -> str:
    found, query = answer.footing, answer.query
    if answer.written:
        how = "worked out exactly" if answer.exact else "simulated"
        kept = " Each draw keeps the luck that it had." * (query.kind == "imagining")
        settled = "Enough rows of its measured variables would settle it too, given the graph."
        return (
            f"This is {how} from the written model, so it holds as far as that model does.{kept} "
            f"{settled if found.rests_on == 'graph' else _unsettled(answer)}"
        )
    if found.reason == "seen":
        return "This describes what goes together in the data, not what a change would do."
    if found.reason == "unmoved":
        return f"If the graph is right, nothing that {quoted(query.target)} depends on would differ."
    if found.rests_on != "graph":
        rest = _LUCK if found.reason in ("two_worlds", "tied_worlds") else "It leans on the mechanisms’ form."
        return f"{_unsettled(answer)} {rest}"
    return "The data settle this, if the graph is right and leaves out no common cause."


def _unsettled(answer: QueryResult) -> str:
    found = answer.footing
    names = listed(found.names, 3)
    why = {
        "confounded": f"a hidden cause blurs the effect of {names or 'the change'} in the cases asked about",
        "beyond": "they hold next to no cases like those asked about",
        "two_worlds": f"it needs {names} both with and without the change, and no case shows both",
        "tied_worlds": f"a hidden cause ties together what follows from two values of {names}, and no case has both",
        "unmeasured": f"it turns on {names}, which they do not record",
    }[found.reason]
    if found.rests_on == "experiment":
        return f"An experiment would settle this. The data do not, as {why}."
    if found.reason in ("beyond", "unmeasured"):
        return f"The data do not settle this, as {why}."
    return f"Neither data nor an experiment can settle this: {why}."


def formula(answer: QueryResult, notation: Notation = TEXT) -> tuple[str, str] | None:
    """The target's imagined distribution in symbols, and how to read them."""
    found, query = answer.footing, answer.query
    if found.formula is None or (written := written_out(found.formula, notation)) is None:
        return None
    symbols, alias = written
    fixed = {name: not isinstance(query.do[name], Change) for name in found.set_as}
    starred = [
        f"{new} is the value that is set" + ("" if fixed[old] else f", and P({new} | …) says how")
        for old, new in found.set_as.items()
    ]
    reading = f"The chance of each value of {quoted(query.target)}, from shares of rows. {'. '.join(starred)}."
    given = " What is given keeps its value; over a range, take the average." * (query.kind == "imagining")
    return symbols, f"{reading}{given} {alias}".strip()
