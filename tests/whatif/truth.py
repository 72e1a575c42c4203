import pandas as pd

from core.study.example_worlds import CAMPAIGN, campaign
from core.whatif.world import Intervention
from core.whatif.written import written_model


def campaign_and_effects():
    """The example's customers, and what a coupon truly does to each one's spend."""
    model = written_model(CAMPAIGN.mechanisms)
    world = model.drawn(CAMPAIGN.rows, CAMPAIGN.seed)
    without, with_it = (model.imagine(world, {"coupon": Intervention(plus=side)}, 0)["spend"] for side in (0, 1))
    return campaign(), pd.Series(with_it - without)
