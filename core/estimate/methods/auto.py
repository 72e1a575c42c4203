"""The default: follows the identification strategy. Its limits on rows are ours; `benchmarks.accuracy` holds them."""

from core.estimate.method import Context, Estimator, Finding, dose_needs_everyone, needs_no_text
from core.estimate.sample import Sample
from core.learn.series import ROWS_PER_TERM

NO_EFFECT = "no_effect"
# With fewer rows than this, holding some out costs more accuracy than learning curves can win.
FEWEST_FOR_FOLDS = 75
# But a missed curve in a confounder is a bias, so from this many a few bends are fitted all the same.
FEWEST_FOR_SERIES = 30

_BY_STRATEGY = {
    "no_effect": (
        NO_EFFECT,
        "The graph has no path from the treatment to the outcome, so the effect is 0 by assumption.",
    ),
    "instrument": ("iv", "A hidden cause rules out adjusting, but an instrument moves the treatment and nothing else."),
    "frontdoor": (
        "frontdoor",
        "A hidden cause rules out adjusting, but the whole effect passes through measured steps.",
    ),
    "general": ("formula", "Neither adjusting nor a front door works here, but the graph yields a formula."),
}


def choice(sample: Sample) -> tuple[str, str]:
    """A method's name, and the reason as a sentence."""
    if sample.estimand.strategy == "instrument" and can_learn(sample):
        return "flexible_iv", f"{_BY_STRATEGY['instrument'][1]} It learns curves and interactions in the other columns."
    if sample.estimand.strategy != "backdoor":
        return _BY_STRATEGY[sample.estimand.strategy]
    if sample.covariates.shape[1] == 0:
        if sample.is_dose:
            return "aipw", "Nothing needs adjusting, so the outcome is compared directly across doses."
        return "difference", "Nothing needs adjusting, so the groups are compared directly."
    if _suits_a_line(sample):
        return "regression", "There are too few rows to learn curves, so the adjustment is a straight line."
    if sample.estimand.randomised:
        return "aipw", "The treatment was randomised, so the other columns serve only to narrow the interval."
    return "aipw", (
        "Adjusting answers this question. It learns curves and interactions, judges each row by models that never saw "
        "it, and stays on target if either the model of the treatment or that of the outcome is right."
    )


def can_learn(sample: Sample) -> bool:
    return sample.covariates.shape[1] > 0 and len(sample) >= FEWEST_FOR_SERIES


def _suits_a_line(sample: Sample) -> bool:
    small = len(sample) < FEWEST_FOR_FOLDS and sample.population == "all" and not needs_no_text(sample)
    if not small:
        return False
    width = sample.design().shape[1]
    room_for_curves = not sample.estimand.randomised and len(sample) >= max(FEWEST_FOR_SERIES, ROWS_PER_TERM * width)
    return 2 * width <= len(sample) and not room_for_curves


def run(sample: Sample, context: Context) -> Finding:
    raise AssertionError("`resolve` puts the chosen method in its place before anything runs.")


METHOD = Estimator(
    "auto",
    "Automatic",
    "The best choice for almost every question: follows the graph, and learns curves and interactions from the data.",
    run,
    dose_needs_everyone,
)
