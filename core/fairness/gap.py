"""The gap between two groups, shared out over its paths, as in Plečko and Bareinboim's standard fairness model.

From the group as it is to the reference as it is, one arrow out of the protected column is switched at a time: the
direct one, those into proxies, those into acceptable columns, and last the background. So the parts add up, and the
unfair ones add up to one counterfactual. `benchmarks.fairness` holds the intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from core.base.arrays import Ints
from core.base.notice import Notice
from core.base.numbers import percent
from core.base.refusal import Refusal
from core.base.words import listed, quoted
from core.base.work import Work
from core.estimate.build import cluster_notices
from core.estimate.inference import Interval, simultaneous
from core.estimate.overlap import TOLERATED
from core.estimate.positivity import MOST_STRANDED
from core.estimate.sample import CONTROL, TREATED, Sample
from core.fairness.nested import Nested, Sides
from core.fairness.options import FairnessOptions
from core.fairness.rows import FEWEST_IN_GROUP

Kind = Literal["direct", "proxy", "acceptable", "background"]
# Of either group. With more left out, the answer would be about other people.
MOST_LEFT_OUT = 0.5
# In standard deviations of the decision. A formula leaves so little noise that the models' error would be a finding.
NEGLIGIBLE = 0.005
# Of the group. The models are not trusted with more rows that have no like, for their error would count as direct.
_STRAYS = 0.005
# Small because it adds to the 5% that the parts already take, and the models' errors differ between the halves.
_UNEVEN = 0.0005


@dataclass(frozen=True)
class Path:
    """All paths that begin with one arrow. The background's are one."""

    kind: Kind
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part:
    # Several, where the data cannot tell them apart.
    paths: tuple[Path, ...]
    gap: Interval

    @property
    def is_unfair(self) -> bool:
        return self.paths[0].kind in ("direct", "proxy")


@dataclass(frozen=True)
class Gap:
    """Each figure is the group's less the reference's."""

    roles: FairnessOptions
    reference: str
    group: str
    is_binary: bool
    counted: str | None
    # The two groups' mean decisions, the reference first.
    means: tuple[float, float]
    whole: Interval
    # The intervals of this and of its parts hold together.
    unfair: Interval
    parts: tuple[Part, ...]
    # The direct gap in two halves of the group, if it surely differs between them.
    halves: tuple[Interval, Interval] | None
    negligible: float
    # The rows that were compared, how many the group's stand for, and the share of the group that had no like.
    rows: Ints
    cases: float
    left_out: float
    notices: tuple[Notice, ...]

    def is_clear(self, gap: Interval) -> bool:
        return gap.excludes_zero and abs(gap.value) > self.negligible

    @property
    def clear_parts(self) -> list[Part]:
        """Of the unfair ones, the largest first."""
        clear = [part for part in self.parts if part.is_unfair and self.is_clear(part.gap)]
        return sorted(clear, key=lambda part: -abs(part.gap.value))

    @property
    def is_raw(self) -> bool:
        """Whether there is a gap, and no ground was listed that might account for it."""
        return self.is_unfair and not self.roles.grounds

    @property
    def is_unfair(self) -> bool:
        return self.is_clear(self.unfair) or bool(self.clear_parts) or any(map(self.is_clear, self.halves or ()))


def split_gap(sample: Sample, roles: FairnessOptions, seed: int, work: Work) -> Gap:
    background = tuple(name for name in roles.background if name in sample.covariates)
    steps = [Path("background", background)] * bool(background) + [
        Path("acceptable" if name in roles.acceptable else "proxy", (name,))
        for name in roles.mediators
        if name in sample.covariates
    ]
    places = [*steps, Path("direct")]
    order = [
        path for kind in ("direct", "proxy", "acceptable", "background") for path in places[::-1] if path.kind == kind
    ]
    stages = [tuple(CONTROL if it in order[:count] else TREATED for it in places) for count in range(len(order) + 1)]
    fair = sum(path.kind in ("direct", "proxy") for path in order)
    kept, nested = _comparable(sample, steps, stages[fair], seed, work)
    known = [at for at, sides in enumerate(stages) if at == fair or nested.stranded(sides)[0] <= TOLERATED]
    work.report(0.8, "Sharing out the gap")
    means = {at: nested.mean(stages[at]) for at in known}
    gaps = {(start, end): means[start] - means[end] for start, end in pairwise(known)}
    judged = {(0, fair): means[0] - means[fair], **{ends: gap for ends, gap in gaps.items() if ends[1] <= fair}}
    intervals = {ends: gap.interval() for ends, gap in gaps.items()}
    if len(judged) > 1:
        intervals |= dict(zip(judged, simultaneous(list(judged.values()), seed), strict=True))
    own = kept.in_arm[:, TREATED]
    left_out = 1 - _size(kept, TREATED) / _size(sample, TREATED)
    return Gap(
        roles=roles,
        reference=kept.arms[CONTROL],
        group=kept.arms[TREATED],
        is_binary=kept.outcome_kind == "binary",
        counted=kept.outcome_level,
        means=(means[len(order)].value, means[0].value),
        whole=(means[0] - means[len(order)]).interval(),
        unfair=intervals[0, fair],
        parts=tuple(Part(tuple(order[slice(*ends)]), intervals[ends]) for ends in gaps),
        halves=_uneven(nested) if 1 in known else None,
        negligible=NEGLIGIBLE * float(kept.outcome.std()),
        rows=kept.rows,
        cases=float(kept.weights[own].sum() * kept.weight_unit),
        left_out=left_out,
        notices=(*kept.notices, *cluster_notices(kept), *_set_aside(roles, sample)),
    )


def _comparable(sample: Sample, steps: Sequence[Path], fair: Sides, seed: int, work: Work) -> tuple[Sample, Nested]:
    """Without the rows for which the other group cannot show what a fair decision would be."""
    columns = [step.columns for step in steps]
    whole = nested = Nested(sample, columns, seed, work.part(0, 0.6))
    share, stranded = nested.stranded(fair)
    if share <= _STRAYS:
        return sample, nested
    culprit = listed(columns[int(np.argmax(np.diff([0, *nested.apart()])))])
    kept = sample.take(~stranded)
    lost = [1 - _size(kept, arm) / _size(sample, arm) for arm in (CONTROL, TREATED)]
    if max(lost) <= MOST_LEFT_OUT and kept.units.min() >= FEWEST_IN_GROUP:
        nested = Nested(kept.checked(), columns, seed, work.part(0.6, 0.8))
        if nested.stranded(fair)[0] <= MOST_STRANDED:
            shares = (
                f"{percent(it)} of {quoted(arm)}" for it, arm in zip(lost, sample.arms, strict=True) if it >= 0.005
            )
            text = (
                f"The answer leaves out {' and '.join(shares)}: hardly anyone in the other group is like them, mostly "
                f"in {culprit}. Their decisions may be more or less fair than the rest. Merge levels to include them."
            )
            return replace(kept, notices=(*kept.notices, Notice("overlap", text, share > TOLERATED))), nested
    if share <= TOLERATED:
        return sample, whole
    raise Refusal(
        f"The groups differ so much in {culprit} that hardly anyone has a like in the other. So the data cannot tell "
        f"what is owed to that, and what to {quoted(sample.question.treatment)} itself.",
        "Leave it out, and its part will count as direct. Or merge its levels.",
    )


def _size(sample: Sample, arm: int) -> float:
    return float(sample.weights @ sample.in_arm[:, arm] * sample.weight_unit)


def _uneven(nested: Nested) -> tuple[Interval, Interval] | None:
    """A gap for some and against others can average to nothing."""
    if (halves := nested.direct_in_halves()) is None or (halves[1] - halves[0]).interval(_UNEVEN).low <= 0:
        return None
    return halves[0].interval(), halves[1].interval()


def _set_aside(roles: FairnessOptions, sample: Sample) -> list[Notice]:
    if not (names := [name for name in roles.grounds if name not in sample.covariates]):
        return []
    return [
        Notice("set_aside", f"Set aside for not varying, or for copying an earlier column: {listed(names)}.", False)
    ]
