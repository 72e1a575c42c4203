import pytest

from core.base.refusal import Refusal
from core.study.items import items


def test_an_item_is_found_where_it_has_moved_to_and_keeps_its_key():
    second = items("abc", "step")[1]
    assert [second.position_in(now) for now in ("abc", "bc", "xacb")] == [1, 0, 3]
    assert second.key == items("bc", "step")[0].key != items("ac", "step")[1].key


@pytest.mark.parametrize(("seen", "now"), [("abc", "bc"), ("aab", "ab"), ("ab", "aab")])
def test_an_item_that_is_gone_or_cannot_be_told_from_its_twin_is_refused(seen, now):
    with pytest.raises(Refusal, match="That step was changed or removed"):
        items(seen, "step")[0].position_in(now)


def test_twins_have_their_own_keys_and_places():
    first, _, third = items("aba", "step")
    assert first.key != third.key
    assert (first.position_in("baa"), third.position_in("baa")) == (1, 2)
