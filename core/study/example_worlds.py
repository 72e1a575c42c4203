"""The simulated examples: written models, whose true effects come from intervening in them."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from core.whatif.world import Intervention
from core.whatif.written import written_model


@dataclass(frozen=True, eq=False)
class Simulation:
    mechanisms: Mapping[str, str]
    rows: int
    seed: int
    hidden: tuple[str, ...] = ()

    def data(self) -> pd.DataFrame:
        model = written_model(self.mechanisms)
        values = model.drawn(self.rows, self.seed).values
        shown = [model.variables[name] for name in self.mechanisms if name not in self.hidden]
        return pd.DataFrame(
            {
                v.name: values[v.name].astype(int) if v.kind == "number" and v.whole else v.column(values[v.name])
                for v in shown
            }
        )

    def effect(self, treatment: str, outcome: str) -> float:
        """The average effect in the population that the rows came from."""
        model = written_model(self.mechanisms)
        without, with_it = (model.twins({}, {treatment: Intervention(plus=side)}, 0).pair for side in (0, 1))
        return with_it.actual.mean(with_it.counterfactual[outcome]) - without.actual.mean(
            without.counterfactual[outcome]
        )


def _yes_by(chance: str) -> str:
    return f'"yes" if bernoulli({chance}) else "no"'


# Coupons go mostly to lapsing customers, who spend less anyway. They work best on the young and on readers.
CAMPAIGN = Simulation(
    {
        "coupon": _yes_by("sigmoid(lapsing - 0.4)"),
        "spend": "round(usual + coupon * (12 * sigmoid((40 - age) / 5) + 5 * newsletter - 2) + normal(0, 14), 2)",
        "orders last year": "poisson(exp(1.6 + 0.4 * loyalty))",
        "days since last order": "round(min(max(exp(normal(3.7 - 0.4 * loyalty, 0.5)), 1), 180))",
        "age": "round(min(max(normal(42, 13), 18), 80))",
        "newsletter": _yes_by("0.45"),
        "region": 'choice(["North", "South", "East", "West"], [0.25, 0.25, 0.25, 0.25])',
        "loyalty": "normal(0, 1)",
        "lapsing": "0.8 * log(`days since last order` / 40) - 0.7 * log((`orders last year` + 1) / 6)",
        "usual": '150 - 24 * lapsing + 10 * sqrt(`orders last year`) + 0.3 * age + 6 * (region == "West")',
    },
    rows=8000,
    seed=0,
    hidden=("loyalty", "lapsing", "usual"),
)

# Keen users take up a planner and stay longer anyway. An invitation, sent at random, nudges some others.
INVITATION = Simulation(
    {
        "keenness": "normal(0, 1)",
        "invitation": _yes_by("0.5"),
        "planner": _yes_by("sigmoid(1.4 * keenness + 2.6 * invitation - 1.6)"),
        "active days": "round(45 + 4 * planner + 8 * keenness + normal(0, 5))",
    },
    rows=6000,
    seed=0,
    hidden=("keenness",),
)

# Committed customers buy premium support and renew anyway, and nothing records commitment.
SUPPORT = Simulation(
    {
        "commitment": "bernoulli(0.45)",
        "premium support": _yes_by("0.12 + 0.68 * commitment"),
        "renewal": _yes_by("0.35 + 0.5 * commitment + 0.05 * `premium support`"),
    },
    rows=3000,
    seed=0,
    hidden=("commitment",),
)

# The fit take vitamins, and were ill less often before they ever did.
VITAMINS = Simulation(
    {
        "vitamins": _yes_by("sigmoid((age - 45) / 30 + (fitness - 50) / 15)"),
        "sick days": "poisson(frailty)",
        "sick days the year before": "poisson(frailty)",
        "age": "round(max(normal(45, 9), 18))",
        "fitness": "round(normal(50, 12))",
        "frailty": "max(9 + (age - 45) / 9 - (fitness - 50) / 6, 0.5)",
    },
    rows=2500,
    seed=0,
    hidden=("frailty",),
)

# Daily figures of a shop that discounts when it rains.
SHOP = Simulation(
    {
        "rain": "round(abs(laplace(0, 2)) + abs(laplace(0, 2)), 1)",
        "adverts": "round(uniform(0, 200), 1)",
        "discount": "round(0.9 * rain + uniform(0, 8), 1)",
        "visitors": "round(400 - 14 * rain + 0.6 * adverts + uniform(-45, 45))",
        "sales": "round(0.4 * visitors + 3 * discount + uniform(-14, 14), 1)",
        "returns": "round(0.08 * sales + uniform(-2, 2), 1)",
    },
    rows=2000,
    seed=0,
)

# Timings of requests, in ms. In June the cache slows, which shows more in all that waits for it than in itself.
# Now and then the database stalls.
LATENCY = Simulation(
    {
        "month": 'choice(["May", "June"], [0.5, 0.5])',
        "traffic": 'round(normal(500 + 15 * (month == "June"), 90))',
        "database": "round(20 + 0.1 * traffic + normal(0, 9) + 180 * bernoulli(0.0005), 1)",
        "cache": 'round(10 + 0.02 * traffic + 12 * (month == "June") + normal(0, 3), 1)',
        "search": "round(30 + 2 * cache + normal(0, 8), 1)",
        "api": "round(15 + database + cache + normal(0, 6), 1)",
        "page load": "round(120 + api + 0.8 * search + normal(0, 12), 1)",
    },
    rows=4000,
    seed=0,
)


def campaign() -> pd.DataFrame:
    frame = CAMPAIGN.data()
    frame.insert(0, "customer", [f"C{10001 + row}" for row in frame.index])
    return frame
