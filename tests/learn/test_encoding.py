import numpy as np
import pandas as pd
import pytest

from core.base.refusal import Refusal
from core.learn.encoding import Encoder, encode, textbook_columns


def test_a_gap_becomes_the_mean_and_a_flag():
    features = encode(pd.DataFrame({"age": [10, np.nan, 30, np.nan]}))
    assert features.labels == ("age", "age (missing)")
    assert features.values.T.tolist() == [[-1, 0, 1, 0], [-1, 1, -1, 1]]


def test_textbook_columns_span_what_a_formula_would():
    frame = pd.DataFrame({"size": pd.Categorical(list("smlmsm"), list("sml"), ordered=True), "flat": 1.0})
    assert textbook_columns(frame).labels == ("size = s", "size = l")
    assert encode(frame).labels == ("size",)


def test_a_date_gives_its_place_in_the_week_to_flexible_models_only():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60)})
    assert encode(frame).labels == ("day", "day (day of the year)", "day (day of the month)", "day (weekday)")
    assert textbook_columns(frame).labels == ("day",)


def test_new_rows_are_encoded_by_label_and_on_the_old_scale():
    old = pd.DataFrame({"town": pd.Categorical(list("abcabc")), "x": np.arange(6.0)})
    new = pd.DataFrame({"town": pd.Categorical(["c", "unheard of"], ["unheard of", "c"]), "x": [2, np.nan]})
    encoder = Encoder.fit(old)
    known, stranger = encoder.transform(new).values
    assert known.tolist() == encoder.transform(old).values[2].tolist()
    assert (stranger[:3] < 0).all()
    assert stranger[3] == 0


def test_words_and_many_levels_go_to_the_sparse_block():
    frame = pd.DataFrame({"note": ["red car", "Red bus", None] * 20, "shop": pd.Categorical(np.arange(60) % 30)})
    block = encode(frame).sparse
    assert block.shape == (60, 3 + 30)
    assert block[:3].sum(axis=1).ravel().tolist() == [[3, 3, 1]]


def test_text_without_a_repeated_word_is_harmless():
    assert encode(pd.DataFrame({"note": ["one", "other", "?"]})).sparse is None


def test_a_term_for_each_of_thousands_of_levels_is_refused_by_name():
    with pytest.raises(Refusal, match="customer"):
        textbook_columns(pd.DataFrame({"customer": pd.Categorical(np.arange(5000))}))
