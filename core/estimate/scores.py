"""AIPW scores (Chernozhukov et al., 2018): for each row, a noisy but nearly unbiased view of each potential outcome."""

import numpy as np

from core.base.arrays import Floats
from core.estimate.nuisance import NuisanceFits
from core.estimate.sample import TREATED, Sample


def clipped_propensity(sample: Sample, fits: NuisanceFits) -> Floats:
    """The propensity as it enters weights. Our floor follows an arm's size, so that a rare arm is not clipped."""
    sizes = sample.in_arm.sum(axis=0)
    floor = sizes / len(sample) * np.minimum(2 / np.sqrt(sizes), 0.5)
    return np.maximum(fits.treatment, floor)


def aipw_scores(sample: Sample, fits: NuisanceFits) -> Floats:
    """A column for each arm. Its mean over any group defined by covariates is that group's outcome under the arm."""
    inverse = sample.in_arm / clipped_propensity(sample, fits)
    inverse /= fits.weights @ inverse / len(sample)
    return fits.outcome + inverse * (sample.outcome[:, None] - fits.outcome)


def residuals(sample: Sample, fits: NuisanceFits) -> tuple[Floats, Floats]:
    """The treatment and the outcome, less what the covariates predict. With several levels, "treated or not"."""
    if sample.is_dose:
        return sample.treatment - fits.treatment[:, 0], sample.outcome - fits.outcome[:, 0]
    expected = (fits.treatment * fits.outcome).sum(axis=1)
    return (sample.treatment == TREATED) - fits.treatment[:, TREATED], sample.outcome - expected
