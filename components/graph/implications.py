"""What follows from the graph: its formula, and what data could and could not say about it."""

from itertools import islice

import pandas as pd
import streamlit as st

from components.text import plain
from core.base.words import counted, listed
from core.graph.equivalence import undirectable
from core.graph.graph import Graph
from core.graph.independences import implied
from core.identify.identification import MOST_SETS
from core.present.identify.formula import LATEX, in_symbols, in_words
from core.present.identify.paths import separation_text
from core.present.identify.verdict import set_text
from core.study.assumed_graph import canvas_of
from core.study.identified import identification
from core.study.study import Study

_MOST_INDEPENDENCES = 500


def formula(study: Study) -> None:
    found = identification(study)
    if estimand := found.estimand:
        st.markdown(plain(in_words(estimand, study.asked)))
        if symbols := in_symbols(estimand, study.asked, LATEX):
            st.latex(symbols)
            st.caption("P(a | b) is the share of rows with a among those with b. do(…) means set, not just seen.")
    else:
        st.markdown("Two worlds can fit this graph, give the same data, and differ in the effect. No formula will do.")
    if sets := found.minimal_sets:
        first = f"The first {MOST_SETS} sets" if len(sets) == MOST_SETS else "Sets"
        _listing(
            {
                f"{first} that shut every back door, with nothing to spare": [
                    ", ".join(names) or "(nothing)" for names in sets
                ]
            }
        )
    if found.measure:
        _listing(
            {"Measuring any one of these sets would allow adjustment": [", ".join(names) for names in found.measure]}
        )
    if found.instruments:
        names, given = zip(*((each.name, set_text(each.given)) for each in found.instruments), strict=True)
        _listing({"Instrument": list(names), "Valid when adjusting for": list(given)})


def independences(study: Study) -> None:
    graph = canvas_of(study)
    if found := list(islice(implied(graph), _MOST_INDEPENDENCES)):
        count = (
            f"at least {len(found)} independences"
            if len(found) == _MOST_INDEPENDENCES
            else counted(len(found), "independence")
        )
        st.markdown(
            f"**The arrows that are left out imply {count}.** The Checks page tests such claims against the data."
        )
        _listing(
            {
                "This": [each.variable for each in found],
                "is independent of": [each.other for each in found],
                "given": [", ".join(each.given) or "(nothing)" for each in found],
            }
        )
    else:
        st.markdown("**The graph implies no independence,** so no pattern of correlations could contradict it.")
    if arrows := undirectable(graph):
        names = plain(listed((f"{tail} → {head}" for tail, head in arrows), 12))
        st.markdown(f"**No test of independence could ever direct** {names}. Their direction rests on what you know.")
    if len(graph.nodes) > 1:
        _ask(graph, study)


def _ask(graph: Graph, study: Study) -> None:
    names = list(graph.by_name)
    st.markdown("**Are these two independent?**")
    left, middle, right = st.columns([1, 1, 2])
    one = left.selectbox("One variable", names, names.index(study.question.treatment) if study.question else 0)
    other = middle.selectbox("Another", [name for name in names if name != one], None)
    given = right.multiselect("Given", [name for name in names if name not in (one, other)])
    if other:
        st.markdown(plain(separation_text(graph, one, other, set(given))))


def _listing(columns: dict[str, list[str]]) -> None:
    st.dataframe(pd.DataFrame(columns), hide_index=True)
