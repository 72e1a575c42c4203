"""The ATE, ATT, ATC and ATO as tilting functions of the propensity, and their balancing weights (Li and Li, 2019)."""

import numpy as np

from core.base.arrays import Floats
from core.estimate.sample import CONTROL, TREATED, Sample
from core.numerics.glm import fit_logistic
from core.question.variant import Population

# The arm whose rows make up a population.
OWN_ARM: dict[Population, int] = {"treated": TREATED, "untreated": CONTROL}


def logistic_propensity(sample: Sample, rough: bool = False) -> Floats:
    """Each arm's propensity by plain logistic regression, unclipped. A `rough` fit is quick, and does for a warning."""
    design = sample.design().astype(np.float32 if rough else float, copy=False)
    return fit_logistic(design, sample.arm, sample.weights, penalty=0.1 if rough else 0).probabilities(design)


def tilt(sample: Sample, propensity: Floats) -> Floats:
    """How common rows with these covariates are in the population asked for, relative to all rows."""
    if sample.population == "all":
        return np.ones(len(sample))
    if sample.population == "overlap":
        return 1 / (1 / propensity).sum(axis=1)
    return propensity[:, OWN_ARM[sample.population]]


def membership(sample: Sample, propensity: Floats | None = None) -> Floats:
    """Each row's weight when predictions are averaged over the population. Only "overlap" needs the propensity."""
    if sample.population == "all":
        return np.ones(len(sample))
    if sample.population == "overlap":
        # This form, rather than the tilt itself, is insensitive to small errors in the propensity.
        return balancing_weights(sample, logistic_propensity(sample) if propensity is None else propensity) ** 2
    return (sample.treatment == OWN_ARM[sample.population]).astype(float)


def balancing_weights(sample: Sample, propensity: Floats) -> Floats:
    """What makes each row's arm resemble the population. Sampling weights are not included."""
    return tilt(sample, propensity) / propensity[np.arange(len(sample)), sample.arm]
