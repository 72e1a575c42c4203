import pytest

from core.base.refusal import Refusal
from core.study.tiers import with_choice


def tiers(text):
    return [list(tier) for tier in text.split()]


@pytest.mark.parametrize(
    ("latest", "shown", "chosen", "then"),
    [
        ("ab c", "c", "cb", "a cb"),
        ("ab c", "ab", "", "c"),
        ("ab c", "", "a", "b c a"),
        # A colleague has just removed the first step, added to this one, or begun another.
        ("b c", "b", "bx", "bx c"),
        ("a by", "b", "x", "a yx"),
        ("a b", "", "x", "a b x"),
    ],
)
def test_a_choice_reaches_the_step_that_was_shown(latest, shown, chosen, then):
    assert with_choice(tiers(latest), list(shown), list(chosen)) == tiers(then)


@pytest.mark.parametrize("latest", ["c", "a c b"])
def test_a_step_that_is_gone_or_split_is_not_guessed_at(latest):
    with pytest.raises(Refusal, match="changed or removed just before"):
        with_choice(tiers(latest), ["a", "b"], ["a", "b", "x"])
