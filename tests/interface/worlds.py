import numpy as np
import pandas as pd

ASKED = {"treatment": "coupon", "outcome": "spend", "confounders": ["age", "tier"], "method": "regression"}


def customers(rows=400, seed=0):
    """The coupon adds 1 to the spending of the young and 3 to that of the old, so 2 on average."""
    random = np.random.default_rng(seed)
    age, tier = random.uniform(20, 60, rows).round(1), random.choice(["low", "mid", "top"], rows)
    coupon = (random.logistic(size=rows) < (age - 40) / 20).astype(int)
    spend = coupon * np.where(age > 40, 3, 1) + age / 10 + (tier == "top") + random.normal(size=rows)
    return pd.DataFrame({"age": age, "tier": tier, "coupon": coupon, "spend": spend.round(2)})


def rollout():
    """Half of 12 shops get it in July, which adds 2."""
    random = np.random.default_rng(0)
    shop, month = np.divmod(np.arange(144), 12)
    on = ((shop < 6) & (month >= 6)).astype(int)
    months = pd.period_range("2024-01", periods=12, freq="M")[month]
    sales = (shop + month + 2 * on + random.normal(0, 0.2, 144)).round(2)
    return pd.DataFrame({"shop": [f"shop {it}" for it in shop], "month": months, "on": on, "sales": sales})
