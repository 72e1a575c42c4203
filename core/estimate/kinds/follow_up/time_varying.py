"""Covariates that change during follow-up: the stabilised weights of a marginal structural model (Hernán et al., 2000).

A later value may both sway the treatment and be changed by it, so it is never a term of the hazard. Pooled logistic
models weight the spells so that it no longer predicts who begins, or who is lost.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.base.arrays import Flags, Floats
from core.base.unsettled import Reply, Unsettled
from core.base.words import listed
from core.estimate.kinds.follow_up.spells import CENSORED, is_treated, split
from core.learn.encoding import encode, is_text
from core.numerics.glm import fit_logistic
from core.numerics.linear import with_intercept
from core.numerics.splines import linear_splines
from core.question.measures.duration import Duration

MOST_PERIODS, PERIODS = 60, 20
MOST_WEIGHT = 50
MOVES_A_BEND, FEWEST_MOVES = 20, 10


def changing(covariates: pd.DataFrame, spells: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns that change before any treatment, and those that change only with it or after it."""
    early, late = [], []
    for name, column in covariates.items():
        values = pd.Series(pd.factorize(column)[0][spells["row"]]).replace(-1, np.nan)
        differs = (values - values.groupby(spells["owner"].to_numpy()).transform("first")).fillna(0).to_numpy() != 0
        if differs[~is_treated(spells)].any() and not is_text(column):
            early.append(str(name))
        elif differs.any():
            late.append(str(name))
    return early, late


def ask_if_they_sway(question: Duration, names: list[str]) -> Unsettled:
    return Unsettled(
        f"{listed(names)} {'changes' if len(names) == 1 else 'change'} from row to row of the same “{question.unit}”. "
        "To allow for that, each row must hold the value from when the row began, before its treatment.",
        f"Could a row’s values have swayed whether “{question.treatment}” began in that row?",
        [
            Reply("Yes, they were known by then", {"question": {"time_varying": True}}),
            Reply("No, adjust for the first row’s only", {"question": {"time_varying": False}}),
        ],
    )


def weighted(spells: pd.DataFrame, baseline: pd.DataFrame, latest: pd.DataFrame) -> pd.DataFrame:
    """`baseline` has a row for each owner, and `latest` one for each `row` of the spells. A blank is no change."""
    latest = latest.iloc[spells["row"]].reset_index(drop=True).groupby(spells["owner"].to_numpy()).ffill()
    spells = spells.assign(row=np.arange(len(spells)))
    fixed = baseline.drop(columns=list(latest))
    known = [np.clip(encode(frame).values, -4, 4) for frame in (fixed, baseline[list(latest)], latest)]
    models = _Models(spells, known[0][spells["owner"]], known[1][spells["owner"]], known[2])
    treated, owner = is_treated(spells), spells["owner"]
    # Whoever came in late and treated made no choice that the rows show.
    could_begin = np.where(owner.duplicated(), ~np.roll(treated, 1), spells["begin"] <= 0)
    begins = treated & could_begin
    leaves = (~owner.duplicated(keep="last") & (spells["ending"] == CENSORED)).to_numpy()
    factors = pd.concat([models.factors(begins, "begin", ~treated), models.factors(leaves, "end", True)])
    pieces = split(spells, factors["time"][~factors["moved"]])
    # Each factor holds from its time on.
    factors = factors.sort_values("time")
    running = factors.assign(total=factors.groupby("owner")["log"].cumsum())[["owner", "time", "total"]]
    pieces = pd.merge_asof(pieces.sort_values("begin"), running, left_on="begin", right_on="time", by="owner")
    weight = pieces["weight"] * np.exp(pieces["total"].fillna(0)).clip(upper=MOST_WEIGHT)
    return pieces.assign(weight=weight)[list(spells)].sort_values(["owner", "end"], ignore_index=True)


@dataclass(frozen=True)
class _Models:
    spells: pd.DataFrame
    # For each spell: the columns that never change, and the first and the latest values of those that do.
    fixed: Floats
    first: Floats
    latest: Floats

    def factors(self, moves: Flags, edge: str, could: Flags | bool) -> pd.DataFrame:
        """For each owner and period in which it could move: from when it holds, and the log of the weight's factor."""
        spells, records = self.spells, []
        owner, begin, end, ending = (spells[key].to_numpy() for key in ("owner", "begin", "end", "ending"))
        for movers in _periods(np.flatnonzero(moves), spells[edge].to_numpy()):
            time = float(np.quantile(spells[edge].to_numpy()[movers], 0.5, method="lower"))
            there = (begin <= time) & (time < end)
            if edge == "end":
                there = (begin < time) & ((time < end) | ((time == end) & (ending == CENSORED)))
            stayers = np.flatnonzero(there & could & ~np.isin(owner, owner[movers]))
            if len(stayers):
                rows, moved = np.r_[movers, stayers], np.arange(len(movers) + len(stayers)) < len(movers)
                times = np.where(moved, spells[edge].to_numpy()[rows], time)
                odds = np.log(len(movers) / len(stayers))
                records.append(
                    pd.DataFrame({"row": rows, "owner": owner[rows], "time": times, "moved": moved, "odds": odds})
                )
        if not records or sum(record["moved"].sum() for record in records) < FEWEST_MOVES:
            return pd.DataFrame({"owner": owner[:0], "time": end[:0], "moved": moves[:0], "log": end[:0]})
        pooled = pd.concat(records, ignore_index=True)
        return pooled.assign(log=self._log_ratio(pooled, edge == "end"))[["owner", "time", "moved", "log"]]

    def _log_ratio(self, pooled: pd.DataFrame, by_treatment: bool) -> Floats:
        moved, rows = pooled["moved"].to_numpy(np.intp), pooled["row"].to_numpy()
        known = with_intercept(pooled["odds"].to_numpy(), self.fixed[rows])
        known = np.column_stack([known, is_treated(self.spells)[rows]]) if by_treatment else known
        latest = self.latest[rows]
        bends = linear_splines(latest)[0][:, 1::2]
        latest = (
            np.column_stack([latest, bends])
            if moved.sum() >= MOVES_A_BEND * (known.shape[1] + bends.shape[1])
            else latest
        )
        above, below = (
            np.log(
                fit_logistic(design, moved, np.ones(len(moved)), 1).probabilities(design)[np.arange(len(moved)), moved]
            )
            for design in (
                known.astype(np.float32),
                np.column_stack([known, self.first[rows], latest]).astype(np.float32),
            )
        )
        return above - below


def _periods(rows: np.ndarray, times: Floats) -> list[np.ndarray]:
    """The rows, grouped by time. Few distinct times are kept exactly."""
    ends = np.unique(times[rows])
    if len(ends) > MOST_PERIODS:
        ends = np.unique(np.quantile(times[rows], np.linspace(0, 1, PERIODS + 1)[1:], method="lower"))
    period = np.searchsorted(ends, times[rows])
    return [rows[period == at] for at in range(len(ends))]
