"""Percent per percent of a price, within products and periods."""

from collections.abc import Iterator
from dataclasses import replace

from core.question.form import Columns, Control, Row, column, yes_or_no
from core.question.hints import likely_period, says
from core.question.measures.measure import Measure
from core.question.variant import Keys, Need

# Fewer periods than this make no series.
FEWEST_STRETCHES = 12
_PRICE = r"\b(price|fare|fee|tariff)s?\b"
# The likeliest first.
_UNITS = (r"\b(product|sku|item|article|route)s?\b", r"\bbrands?\b", r"\b(store|shop|market|id)s?\b")


class Elasticity(Measure):
    elasticity: bool = False
    unit: str | None = None
    time: str | None = None
    # The analyst's word on whether prices were set in response to demand.
    prices_responded: bool | None = None

    choice, noun = "Its response to price, in percent", "an elasticity"
    caption = "The treatment is a price"
    marks, naming, lasting = ("elasticity",), ("unit", "time"), ("elasticity", "unit", "time")
    lacks = (Need.DIFFERENCE, Need.ROW_OUTCOME, Need.PLAIN_MEAN)
    nature = "an elasticity is a change in percent, learnt from how sales differ across many rows"
    prompts = ("Treatment: which column is the price?", "Outcome: how many were sold, 0 if none?")
    entrance, effect_unit, step, stake = "price", "%", "a 1% rise in", "your margin"

    @property
    def parts(self) -> tuple[str, ...]:
        return ()

    @property
    def within(self) -> tuple[str, ...]:
        return self.columns

    @property
    def own_cluster(self) -> str | None:
        return self.unit

    @property
    def reach(self) -> str:
        return f"for each 1% that “{self.treatment}” rises, within the range seen"

    def suits(self, columns: Columns) -> bool:
        price = columns[self.treatment]
        values = price.spread or [level for level, _ in price.levels]
        return price.is_amount and min(values) >= 0 and sum(value > 0 for value in values) > 1

    def is_likely(self, columns: Columns) -> bool:
        return says(self.treatment, _PRICE) and self.suits(columns)

    def begun(self, columns: Columns) -> Keys:
        if not self.suits(columns):
            return {}
        free = [it for name, it in columns.items() if name not in self.ends]
        names = [it.name for it in free if it.distinct > 1 and not says(it.name, _PRICE)]
        unit = next((name for words in _UNITS for name in names if says(name, words)), None)
        time = likely_period({it.name: it.kind for it in free})
        # With one product, a level for each period would leave nothing to compare, and only dates make a series.
        is_date = any(it.name == time and it.kind == "date" and it.distinct >= FEWEST_STRETCHES for it in free)
        panel = {"unit": unit, "time": time if (unit or is_date) and time != unit else None}
        return {"elasticity": True, "treated": None, "control": None, "population": "all", **panel}

    def for_another_outcome(self, *taken: str) -> Keys:
        return {}

    def form(self, columns: Columns) -> Iterator[Row]:
        yield (
            column(self, "unit", "Which column names the product?", list(columns), "There is only one"),
            column(self, "time", "Which names the period?", list(columns), "None"),
        )
        responded = yes_or_no(self, "prices_responded", "Were prices set in response to demand?")
        if not self.prices_responded:
            yield (responded,)
            yield "Say yes if a product’s price went up because it was selling well, or down because it was not."
            return
        taken = {*self.ends, *self.within}
        names = [name for name, it in columns.items() if it.kind not in ("text", "ignore") and name not in taken]
        label, hint = "What else moved prices, but not demand?", "Such as a supplier’s cost"
        yield (
            replace(responded, sets=lambda answer: {"prices_responded": answer, "instruments": ()}),
            Control("several", "instruments", label, self.instruments, names, hint),
        )
        yield "Then only the price changes that it brought about are used. Without it, buyers look too insensitive."
