"""Follow-up as spells: stretches of time for which a row was at risk, and in which nothing about it changed.

A frame of spells has these columns, with times counted from where the risk starts.

- `owner`: the row's position in the sample. `Sample.spells` holds its number in the source instead.
- `begin`, `end`: at risk after the one and up to the other. `ending` says how it ended.
- `start`: when the treatment began, for a spell after that. Otherwise infinite.
- `share`: for how much of the spell it was at risk. `weight` includes that.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats, Ints
from core.estimate.sample import Sample
from core.numerics.cox import Cox, RiskSets, fit_cox

CENSORED, EVENT, COMPETING = 0, 1, 2
# The `begin` of a row that was there from the start, and so at risk at time 0 itself.
OUTSET = -1e-300
PILOT_ENDINGS = 4000


def spells_from(begin: Floats, end: Floats, ending: Ints) -> pd.DataFrame:
    """One for each row."""
    columns = {"owner": np.arange(len(end)), "begin": np.where(begin > 0, begin, OUTSET), "end": end, "ending": ending}
    return pd.DataFrame(columns).assign(start=np.inf, share=1.0, weight=1.0)


def to_keep(spells: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """For `Sample.spells`, where they outlast any choice among the rows."""
    return spells.assign(owner=sample.rows[spells["owner"]])


def spells_of(sample: Sample) -> pd.DataFrame:
    """With the rows' own weights included in theirs."""
    assert sample.spells is not None
    owner = pd.Index(sample.rows).get_indexer(pd.Index(sample.spells["owner"]))
    spells = sample.spells.assign(owner=owner)[owner >= 0]
    weights = sample.weights * (1 if sample.response_weights is None else sample.response_weights)
    return spells.assign(weight=spells["weight"] * weights[owner[owner >= 0]])


def is_treated(spells: pd.DataFrame) -> Flags:
    return np.isfinite(spells["start"].to_numpy())


def middles(spells: pd.DataFrame) -> Floats:
    """By which to tell on which side of a cut a spell lies, whatever the rounding."""
    return (spells["begin"].to_numpy() + spells["end"].to_numpy()) / 2


def split(spells: pd.DataFrame, cuts: Iterable[float], origin: Floats | float = 0.0) -> pd.DataFrame:
    """Cut at these times after `origin`, which may differ by spell. The pieces keep their order."""
    begin, end, cuts = spells["begin"].to_numpy(), spells["end"].to_numpy(), np.unique(list(cuts))
    if not len(cuts):
        return spells
    origin = origin + np.zeros(len(spells))
    before = np.searchsorted(cuts, begin - origin, "right")
    counts = np.maximum(np.searchsorted(cuts, end - origin) - before, 0) + 1
    whole = np.repeat(np.arange(len(spells)), counts)
    place = np.arange(len(whole)) - (np.cumsum(counts) - counts)[whole]
    is_last, cut = place == counts[whole] - 1, origin[whole] + np.append(cuts, 0)[before[whole] + place]
    ends = np.where(is_last, end[whole], np.clip(cut, begin[whole], end[whole]))
    begins, pieces = np.where(place == 0, begin[whole], np.roll(ends, 1)), spells.iloc[whole]
    return pieces.assign(begin=begins, end=ends, ending=pieces["ending"] * is_last).reset_index(drop=True)


def up_to(spells: pd.DataFrame, time: float) -> pd.DataFrame:
    spells = spells[spells["begin"] < time]
    return spells.assign(end=spells["end"].clip(upper=time), ending=spells["ending"] * (spells["end"] <= time))


def at_risk(spells: pd.DataFrame, times: Floats) -> Ints:
    counts = np.zeros(len(times))
    for key, sign in (("begin", 1), ("end", -1)):
        passed = np.bincount(np.searchsorted(times, spells[key], "right"), spells["share"], len(times) + 1)
        counts += sign * np.cumsum(passed)[:-1]
    return np.round(counts).astype(np.intp)


def fit_to_spells(
    spells: pd.DataFrame, design: Floats, way: int, ridge: Floats, efron: bool = False
) -> tuple[Cox, Floats]:
    """The hazard of one way of ending, and the times that its codes stand for."""
    every = int((spells["ending"] == way).sum()) // PILOT_ENDINGS
    sets, times = _risk_sets(spells, way, efron)
    if every < 3:
        return fit_cox(sets, design, ridge), times
    # A fit to some of the spells saves most of the steps, and the last ones would move it by a speck of its error.
    some = np.random.default_rng(0).random(len(spells)) < 1 / every
    pilot = fit_cox(_risk_sets(spells[some], way, efron)[0], design[some], ridge + 1, 0.1)
    return fit_cox(sets, design, ridge, 1e-2, pilot.slopes), times


def _risk_sets(spells: pd.DataFrame, way: int, efron: bool) -> tuple[RiskSets, Floats]:
    ended = (spells["ending"] == way).to_numpy()
    times = np.unique(spells["end"].to_numpy()[ended])
    first, after = (np.searchsorted(times, spells[key].to_numpy(), "right") for key in ("begin", "end"))
    return RiskSets(first, after - 1, ended, spells["weight"].to_numpy(), len(times), efron), times
