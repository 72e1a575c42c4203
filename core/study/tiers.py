"""Editing an order in time, whose steps are known by their columns: a colleague's edit may have renumbered them."""

from collections.abc import Sequence

from core.base.refusal import Refusal


def with_choice(tiers: Sequence[Sequence[str]], shown: Sequence[str], chosen: Sequence[str]) -> list[list[str]]:
    """The tiers after a box that held `shown` was made to hold `chosen`. An empty box begins a last tier.

    A column that was in another tier moves.
    """
    tiers = [*tiers, ()]
    places = [place for place, tier in enumerate(tiers) if set(tier) & set(shown)] if shown else [len(tiers) - 1]
    if len(places) != 1:
        raise Refusal(
            "That step in time was changed or removed just before, so nothing was done.",
            "Look at the order as it is now.",
        )
    added, removed = [name for name in chosen if name not in shown], set(shown) - set(chosen)
    edited = [[name for name in tier if name not in added and name not in removed] for tier in tiers]
    edited[places[0]] += added
    return [tier for tier in edited if tier]
