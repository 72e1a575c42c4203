"""Chooses and fits one variable's mechanism. The rules are ours; `tests/whatif/test_fitted.py` holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.base.arrays import Flags, Floats
from core.base.refusal import Refusal
from core.base.words import quoted
from core.whatif.basis import Basis
from core.whatif.flow import Flow, can_flow, fit_flow, fits_better
from core.whatif.mechanisms import Count, Hurdle, LocationScale, Multinomial, Regression
from core.whatif.options import MechanismOptions, Prior
from core.whatif.priors import FAMILIES, Posterior, Weighed, posterior
from core.whatif.regression import Fit, Fitter, fit_classes, fit_log_mean, fit_mean, score_tests, searched
from core.whatif.variable import Variable

Form = Literal["number", "amount", "count", "levels"]
MOST_LEVELS = 20
LARGEST_COUNT = 200
MOST_COEFFICIENTS = 600
_SEARCHED_ROWS, _SHOWN_ROWS, _FEW_NUMBERS = 8_000, 400, 7
# As a chance, in a typical row.
_ZEROS_MISSED = 0.03
_FITTERS: dict[Form, Fitter] = {"number": fit_mean, "count": fit_log_mean, "levels": fit_classes}


@dataclass(frozen=True)
class FitRows:
    values: Mapping[str, Floats]
    weights: Floats
    held_out: Flags
    # A column of Rademacher multipliers for each bootstrap replicate, alike within a cluster.
    multipliers: Floats

    def take(self, kept: Flags, names: Sequence[str]) -> "FitRows":
        values = {name: self.values[name][kept] for name in names}
        return FitRows(values, self.weights[kept], self.held_out[kept], self.multipliers[kept, :0])


@dataclass(frozen=True)
class Quality:
    form: Form
    flexible: bool
    changing_spread: bool
    flow: bool
    weighed: tuple[Weighed, ...]
    # The share of the variation in held-out rows that the inputs account for.
    explained: float
    # Some held-out rows: what was expected and what was seen. For levels, the chance of the last and whether it came.
    expected: Floats
    seen: Floats


def fit_mechanism(
    variable: Variable, inputs: Sequence[Variable], rows: FitRows, options: MechanismOptions
) -> tuple[Regression, Quality]:
    name, names = variable.name, [known.name for known in (variable, *inputs)]
    basis = Basis.straight(inputs, rows.values)
    _check_size(variable, basis, len(rows.weights))
    forms = _forms_to_try(variable, basis, rows, options)
    training = ~rows.held_out
    if forms == ["levels"]:
        training[np.unique(rows.values[name], return_index=True)[1]] = True
    train, test = rows.take(training, names), rows.take(~training, names)
    if options.shape == "flexible":
        basis = basis.adding(*basis.curves())

    def tried(form: Form) -> Regression:
        return _fitted(name, form, basis if options.shape == "linear" else _searched(basis, name, form, train), train)

    trials = {form: tried(form) for form in forms}
    count = trials.get("count")
    if (
        isinstance(count, Count)
        and _may_be_amount(variable, basis, rows, options)
        and _misses_zeros(count, name, train)
    ):
        trials = {"amount": tried("amount")}
    form = next(iter(trials)) if len(trials) == 1 else _amount_or_number(trials, test, name)
    trial, basis = trials[form], trials[form].basis
    fit = _posterior(name, form, basis, rows, options.priors) if options.priors else None
    mechanism = _fitted(name, form, basis, rows, options.spread, fit)
    if isinstance(mechanism, LocationScale) and (options.spread == "flow" or (options.spread == "auto" and not fit)):
        mechanism = _shaped(name, mechanism, rows, forced=options.spread == "flow")
    expected, seen = trial.expected(test.values), test.values[name][None]
    if isinstance(trial, Multinomial):
        seen = 1.0 * (seen == trial.outcomes[:, None])
    variation = ((seen - seen.mean(axis=1, keepdims=True)) ** 2).sum() if seen.size else 0
    explained = float(1 - ((seen - expected) ** 2).sum() / variation) if variation else np.nan
    changing = isinstance(mechanism, LocationScale) and mechanism.spread is not None
    shown = (part[-1, :: len(test.weights) // _SHOWN_ROWS + 1].copy() for part in (expected, seen))
    flow, weighed = isinstance(mechanism, Flow), fit.weighed if fit else ()
    return mechanism, Quality(form, not basis.is_straight, changing, flow, weighed, explained, *shown)


def forms_of(variable: Variable) -> list[Form]:
    """Those that can describe it."""
    countable = variable.whole and variable.low >= 0 and variable.high <= LARGEST_COUNT
    allowed: dict[Form, bool] = {
        "number": not variable.levels,
        "amount": not variable.levels and variable.low == 0,
        "count": not variable.levels and countable,
        "levels": 0 < len(variable.few) <= MOST_LEVELS,
    }
    return [form for form in allowed if allowed[form]]


def _check_size(variable: Variable, basis: Basis, rows: int) -> None:
    if not forms_of(variable):
        raise Refusal(
            f"{quoted(variable.name)} has {len(variable.few):,} levels, "
            f"and a variable with causes may have {MOST_LEVELS}.",
            "Merge its rare levels, or remove the arrows into it.",
        )
    width = sum(map(basis.width, basis.terms)) * (len(variable.few) - 1 if variable.levels else 1)
    if width > (most := min(MOST_COEFFICIENTS, rows // 2)):
        widest = max(basis.terms, key=basis.width)[0][0]
        raise Refusal(
            f"The mechanism of {quoted(variable.name)} needs {width:,} coefficients, and here it may have {most}.",
            f"Merge the rare levels of its causes, such as {quoted(widest)}, or draw fewer arrows into it.",
        )


def _forms_to_try(variable: Variable, basis: Basis, rows: FitRows, options: MechanismOptions) -> list[Form]:
    forms = forms_of(variable)
    if options.priors:
        forms = [form for form in forms if form in ("number", "count") or (form == "levels" and variable.levels)]
    if options.form != "auto":
        if options.form not in forms:
            cause = f"The values of {quoted(variable.name)} do not suit the form {quoted(options.form)}."
            if options.form in forms_of(variable):
                cause = f"{quoted(variable.name)} has priors, which the form {quoted(options.form)} does not take."
            raise Refusal(cause, f"Choose {' or '.join(forms)}.")
        return [options.form]
    if "levels" in forms and (variable.levels or len(variable.few) <= _FEW_NUMBERS):
        return ["levels"]
    if "count" in forms and variable.low == 0 and options.spread == "auto":
        # Scores and other bounded whole numbers vary less than counts do.
        fit = fit_log_mean(basis.design(rows.values), rows.values[variable.name], rows.weights)
        if fit.variances.sum() > 0.75 * fit.curvatures.sum():
            return ["count"]
    return ["amount", "number"] if _may_be_amount(variable, basis, rows, options) else ["number"]


def _may_be_amount(variable: Variable, basis: Basis, rows: FitRows, options: MechanismOptions) -> bool:
    zeros = int((rows.values[variable.name] == 0).sum())
    enough = min(zeros, len(rows.weights) - zeros) >= 20 + 3 * sum(map(basis.width, basis.terms))
    is_open = options.form == options.spread == "auto" and not options.priors
    return is_open and "amount" in forms_of(variable) and enough and zeros >= 0.02 * len(rows.weights)


def _misses_zeros(count: Count, name: str, rows: FitRows) -> bool:
    """Whether the zeros come otherwise than a count's mean implies, as when whether and how many have own causes."""
    none = count.abduced(rows.values, np.zeros(len(rows.weights)))[1]
    design, misses = count.basis.design(rows.values), (rows.values[name] == 0) - none
    explained = misses - fit_mean(design, misses, rows.weights).residuals[0]
    beyond_chance = np.mean(explained**2) - misses.var() * (len(design) + 3 * np.sqrt(2 * len(design))) / len(misses)
    return bool(beyond_chance > _ZEROS_MISSED**2)


def _amount_or_number(trials: Mapping[Form, Regression], test: FitRows, name: str) -> Form:
    """A floor is given up only for a far better fit, as where the amount is a sum or a product of its causes."""
    misses = {form: np.sum((test.values[name] - it.expected(test.values)) ** 2) for form, it in trials.items()}
    return "number" if misses["number"] < 0.5 * misses["amount"] else "amount"


def _target(form: Form, values: Floats) -> Floats:
    return np.unique(values, return_inverse=True)[1].astype(float) if form == "levels" else values


def _searched(basis: Basis, name: str, form: Form, rows: FitRows) -> Basis:
    rows = rows.take(np.arange(len(rows.weights)) % (len(rows.weights) // _SEARCHED_ROWS + 1) == 0, list(rows.values))
    if form == "amount":
        some = rows.values[name] > 0
        # A log link bends more than most amounts do, by too little for a test to find and enough to bias the mean.
        if basis.is_straight and sum(map(basis.width, basis.curves())) <= min(some.sum() / 40, 40):
            basis = basis.adding(*basis.curves())
        basis = searched(basis, rows.values, 1.0 * some, rows.weights, fit_classes)
        rows, form = rows.take(some, list(rows.values)), "count"
    return searched(basis, rows.values, _target(form, rows.values[name]), rows.weights, _FITTERS[form])


def _posterior(name: str, form: Form, basis: Basis, rows: FitRows, priors: Mapping[str, Prior]) -> Posterior:
    flat = _FITTERS[form](basis.design(rows.values), rows.values[name], rows.weights)
    return posterior(name, FAMILIES[form], flat, basis, rows.values, rows.weights, rows.multipliers, priors)


def _shaped(name: str, mechanism: LocationScale, rows: FitRows, *, forced: bool) -> LocationScale:
    design, values = mechanism.basis.design(rows.values), rows.values[name]
    residuals = mechanism.first().abduced(rows.values, values)[0]
    is_noisy = (values - mechanism.first().expected(rows.values)[0]).std() > 1e-6 * values.std()
    if not (is_noisy and can_flow(design, values, residuals)):
        if not forced:
            return mechanism
        raise Refusal(
            f"{quoted(name)} has too few rows for its causes, or too many equal values, to fit its whole shape.",
            "Let only its spread change (“spread”).",
        )
    some = slice(None, None, len(values) // _SEARCHED_ROWS + 1)
    if forced or fits_better(design[:, some], residuals[some], rows.weights[some], rows.held_out[some]):
        return fit_flow(mechanism, design, residuals, rows.weights, rows.multipliers)
    return mechanism


def _fitted(
    name: str, form: Form, basis: Basis, rows: FitRows, spread: str = "constant", fit: Fit | None = None
) -> Regression:
    if form == "amount":
        return _fitted_amount(name, basis, rows)
    design, values = basis.design(rows.values), rows.values[name]
    fit = fit or _FITTERS[form](design, _target(form, values), rows.weights)
    coefficients = fit.replicates(design, rows.weights, rows.multipliers)
    if form == "levels":
        return Multinomial(basis, coefficients, np.unique(values))
    if form == "count":
        means = fit.curvatures[0]
        dispersion = float((fit.variances[0] - means).sum() / (means @ means))
        return Count(basis, coefficients, dispersion if dispersion > 0.005 else 0.0, 2 * max(float(values.max()), 10))
    mechanism, sizes = LocationScale(basis, coefficients), np.abs(fit.residuals[0])
    if spread == "constant" or sizes.max() <= 1e-7 * values.std():
        return mechanism
    if spread != "changing":
        level = fit_mean(design[:1], sizes, rows.weights)
        if score_tests(level, design[:1], [design[1:]], rows.weights)[0] <= 0:
            return mechanism
    fit = fit_log_mean(design, sizes, rows.weights)
    least, most = np.quantile(np.log(fit.curvatures[0]), [0.005, 0.995]).tolist()
    return replace(
        mechanism,
        spread=fit.replicates(design, rows.weights, rows.multipliers),
        log_spreads=(max(least, most - 5), most),
    )


def _fitted_amount(name: str, basis: Basis, rows: FitRows) -> Hurdle:
    design, values = basis.design(rows.values), rows.values[name]
    if (some := values > 0).all() or not some.any():
        raise Refusal(f"{quoted(name)} has too few zeros, or too few other values, for “amount”.", "Choose “number”.")
    log_odds = fit_classes(design, 1.0 * some, rows.weights).replicates(design, rows.weights, rows.multipliers)
    fit = fit_log_mean(design[:, some], values[some], rows.weights[some])
    size, usual = fit.replicates(design[:, some], rows.weights[some], rows.multipliers[some]), fit.curvatures[0]
    ratios = np.append(0, np.sort(values[some] / usual))
    log_sizes = float(np.log(usual.min())) - 3, float(np.log(2 * max(values.max(), usual.max())))
    return Hurdle(basis, np.concatenate([log_odds, size], axis=1), ratios, log_sizes)
