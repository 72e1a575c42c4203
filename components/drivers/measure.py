"""Whether the drivers are judged by the outcome's average, a ratio or a duration."""

import streamlit as st

from components import form
from components.session import OpenStudy
from components.text import plain
from core.drivers.options import DriversOptions
from core.question.form import Columns
from core.question.question import MEASURES
from core.study.steps.drivers import answered

_OWN = {key: None for it in MEASURES for key in it.own_keys() if key in DriversOptions.model_fields}


def ask(open_study: OpenStudy, options: DriversOptions, columns: Columns) -> None:
    if options.outcome is None or options.outcome not in columns:
        return
    each = [it.read(options.question(options.outcome)) for it in MEASURES if _OWN.keys() >= set(it.marks)]
    offered = {it.choice: it for it in each if it == options.measure or it.suits(columns)}
    bound = open_study.bind(
        "drivers-measure", options.measure.choice, lambda study, it: answered(study, _OWN | offered[it].begun(columns))
    )
    st.segmented_control(plain(f"What about “{options.outcome}”?"), list(offered), required=True, **bound)
    if options.measure.marks:
        form.show(open_study, options.measure.form(columns), save=answered)
