"""A small table whose cells wrap, so that no name is cut off."""

import pandas as pd
import streamlit as st

from components.text import plain


def table(frame: pd.DataFrame) -> None:
    st.table(frame.rename(columns=plain).map(plain), hide_index=True, border="horizontal")
