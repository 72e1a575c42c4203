"""What an estimator declares about itself, for checks and pages to count on."""

from enum import Enum, auto


class Trait(Enum):
    # It uses the cross-fitted nuisance models, and so learns curves and interactions.
    FLEXIBLE = auto()
    # Its outcome model is least squares on the textbook columns.
    LINEAR = auto()
    # It has no model of the outcome to make up for what its weights leave.
    WEIGHTS_ALONE = auto()
    # Quick enough to refit a hundred times.
    CLOSED_FORM = auto()
    # It can be repeated on a related outcome at little cost, and gives a mean for each arm.
    REPEATABLE = auto()
    # As the default's choice, it keeps rows with gaps in covariates.
    KEEPS_GAPS = auto()
    # It compares the cells of a table of totals exactly, and its errors are those of the people behind the rows.
    CELLS = auto()
    INSTRUMENTED = auto()
