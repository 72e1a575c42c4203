import numpy as np
import pytest

from core.data.missing_codes import missing_codes

ROWS = 2000
COLUMNS = {
    "normal": lambda rng: rng.normal(50, 10, ROWS),
    "centred": lambda rng: rng.normal(0, 1, ROWS),
    "scale": lambda rng: rng.integers(1, 6, ROWS),
    "seven points": lambda rng: rng.integers(1, 8, ROWS),
    "yes or no": lambda rng: rng.integers(2, size=ROWS),
    "age": lambda rng: rng.integers(18, 86, ROWS),
    "children": lambda rng: rng.geometric(0.45, ROWS) - 1,
    "income": lambda rng: rng.lognormal(10, 0.8, ROWS).round(),
    "top-coded income": lambda rng: np.minimum(rng.lognormal(10.5, 0.8, ROWS).round(), 99999),
    "mostly zeros": lambda rng: (rng.uniform(size=ROWS) < 0.1) * rng.lognormal(3, 1.5, ROWS).round(),
    "long tail": lambda rng: (rng.pareto(1.2, ROWS) * 5).round(),
    "prices": lambda rng: rng.choice([9, 19, 29, 49, 99, 199, 999], ROWS),
    "percentile": lambda rng: rng.integers(1, 100, ROWS),
    "agreement": lambda rng: rng.integers(-3, 4, ROWS),
    "change": lambda rng: rng.normal(5, 2, ROWS).round(),
    "days": lambda rng: rng.integers(0, 1200, ROWS),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_an_ordinary_column_raises_no_question(name):
    draws = [missing_codes(1.0 * COLUMNS[name](np.random.default_rng(seed))) for seed in range(40)]
    assert not any(draws)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("normal", [-999]),
        ("normal", [999.9]),
        ("normal", [-99, 9999]),
        ("centred", [999999999]),
        ("centred", [-9]),
        ("scale", [99]),
        ("scale", [8, 9]),
        ("scale", [-9, -8, -1]),
        ("seven points", [9]),
        ("yes or no", [9]),
        ("age", [99]),
        ("age", [997, 998, 999]),
        ("children", [-1]),
        ("income", [-1]),
        ("income", [9999]),
        ("income", [9999999]),
        ("mostly zeros", [-999]),
    ],
)
def test_planted_codes_are_found_with_their_rows(name, codes):
    for seed in range(10):
        values = 1.0 * COLUMNS[name](np.random.default_rng(seed))
        values[: 30 * len(codes)], values[-5:] = np.repeat(codes, 30), np.nan
        assert missing_codes(values) == {code: (values == code).sum() for code in codes}


def test_one_row_is_enough_where_the_code_is_far_off():
    assert missing_codes(np.append(np.random.default_rng(0).normal(50, 10, ROWS), -999)) == {-999: 1}
