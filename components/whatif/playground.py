"""Sliders beside the graph. A move reruns only this fragment, and is answered in the server, to feel direct."""

from typing import Any

import streamlit as st

from components import layout
from components.session import OpenStudy
from components.text import plain, said
from components.whatif import controls, rows
from core.base.refusal import Refusal
from core.base.words import listed
from core.data.table import Table
from core.present.identify.formula import LATEX
from core.present.whatif import footing
from core.present.whatif.flow import flow_picture
from core.present.whatif.paths import paths_chart, paths_sentences
from core.present.whatif.scenario import Scenario, row_table
from core.present.whatif.wording import is_share
from core.study.steps.whatif import model_graph, usual_target
from core.whatif.answer import answer, seeing
from core.whatif.options import Query
from core.whatif.rows import identifiers, row_evidence, row_name
from core.whatif.world import CausalModel, Intervention


@st.fragment
def show(open_study: OpenStudy, model: CausalModel, table: Table | None) -> None:
    """With a table, the questions are about one of its rows."""
    open_study.keep_up()
    card = st.container(key="whatif-answer")
    twins = st.container()
    left, right = st.columns([1, 2.15], gap="medium")
    try:
        with left:
            query = _query(open_study, model, table)
        scenario = Scenario(open_study.study, answer(model, query, table, open_study.study.seed))
    except Refusal as refusal:
        with card:
            layout.refusal(refusal)
        return
    with card:
        layout.answer(scenario.headline, scenario.details, verdict=footing.label(scenario.answer))
    with left:
        _save(open_study, query)
    with right:
        st.caption(said(scenario.assumption))
        if scenario.answer.parts:
            st.markdown(said(paths_sentences(scenario)))
            layout.chart(paths_chart(scenario), "paths", alt="The change, split over its paths")
    with twins if query.kind == "imagining" else right:
        _worlds(scenario)
    with right:
        layout.notices(scenario.answer.notices)
        if (seen := seeing(model, query, open_study.study.seed)) and (sentence := scenario.beside_seeing(seen)):
            st.markdown(said(sentence))
        layout.chart(scenario.chart(), "before-after", alt=scenario.headline)
        if scenario.answer.query.do:
            st.dataframe(scenario.changes(), hide_index=True, key="changes")
        if formula := footing.formula(scenario.answer, LATEX):
            with st.expander("The formula"):
                st.latex(formula[0].replace(") P(", r") \allowbreak P("))
                st.caption(plain(formula[1]))
        if table is not None and query.row is not None:
            with st.expander(plain(f"All that is known of {row_name(query.row)}")):
                st.dataframe(row_table(model, row_evidence(model, table, query.row)), hide_index=True)


def _query(open_study: OpenStudy, model: CausalModel, table: Table | None) -> Query:
    scope, names = "all" if table is None else "row", list(model.variables)
    now = {name: variable.mean for name, variable in model.variables.items()}
    asked: dict[str, Any] = {}
    if table is not None:
        with st.container(horizontal=True, wrap=False):
            columns = identifiers(table, model)
            column = rows.found_by(columns, **controls.kept(f"row-by-{hash(tuple(columns))}")) if columns else None
            asked["row"] = row = rows.chosen_row(table, column, controls.kept)
        now |= {name: seen.low for name, seen in row_evidence(model, table, row).items()}
    top, holding, changes, choices = st.container(), st.empty(), st.container(), st.container()
    with choices:
        usual = names.index(usual_target(open_study.study, model))
        target = st.selectbox("Watch", names, usual, **controls.kept(f"watch-{scope}-{hash(tuple(names))}"))
    lever = _first_lever(open_study, model, target)
    with top:
        changed = controls.picked("Change", names, lever, f"change-{scope}")
    if table is None:
        with st.expander("Only for some cases"):
            given = controls.picked(
                "Those where", names, [], "given", help="Bring a range’s ends together for one value."
            )
            asked["given"] = {name: controls.evidence_of(model.variables[name], scope) for name in given}
    if between := model.mediators(changed, target):
        with st.expander("By which route?"):
            asked |= _route(between, scope)
    if model.variables[target].has_mean:
        with st.expander("Reach a goal"):
            asked |= _goal(model, target, lever, scope)
    means = asked.get("change", ())
    with changes:
        do = {
            name: controls.change_of(model.variables[name], scope, now[name]) for name in changed if name not in means
        }
        if means:
            st.caption(plain(f"The goal now decides {listed(means)}. Clear it below to choose for yourself."))
    others = model.unordered(dict.fromkeys([*do, *means], Intervention()), target)
    if others and holding.checkbox(plain(f"Hold {listed(others, 3)} unchanged"), **controls.kept(f"hold-{scope}")):
        asked["hold"] = others
    return Query.of({"target": target, "do": do, **asked})


def _first_lever(open_study: OpenStudy, model: CausalModel, target: str) -> list[str]:
    question, causes = open_study.study.question, model.ancestors([target])[:-1]
    if question and question.treatment in causes:
        return [question.treatment]
    # One with both causes and effects shows most of what a change does.
    causes.sort(key=lambda name: not model.parents[name])
    return [name for name in causes if not model.obstacle({name: Intervention()}, target)][:1]


def _route(between: list[str], scope: str) -> dict[str, object]:
    return {
        "split": st.toggle("Split the change over its paths", **controls.kept(f"split-{scope}")),
        "through": controls.picked("Only through", between, [], f"through-{scope}", placeholder="Any variable"),
        "avoiding": controls.picked("Not through", between, [], f"avoiding-{scope}", placeholder="Nothing is shut"),
    }


def _goal(model: CausalModel, target: str, lever: list[str], scope: str) -> dict[str, object]:
    # A goal belongs to its target.
    kept = controls.kept(f"goal-{scope}-{hash(model.variables[target])}")
    if share := is_share(variable := model.variables[target]):
        goal = st.number_input(f"Chance of {plain(variable.text(1))}, in percent", 0.0, 100.0, None, **kept)
    else:
        goal = st.number_input(f"Goal for {plain(target)}", value=None, format="%g", **kept)
    causes = model.ancestors([target])[:-1]
    means = controls.picked("By changing", causes, lever, f"means-{scope}")
    return {"goal": goal / 100 if share else goal, "change": means} if goal is not None and means else {}


def _worlds(scenario: Scenario) -> None:
    graph = model_graph(scenario.study)
    if scenario.answer.query.kind != "imagining":
        with st.container(key="flow", horizontal_alignment="center"):
            layout.drawing(flow_picture(graph, scenario), "The graph, with each variable’s value")
        return
    titles = ("What happened", "What would have happened")
    for column, title, imagined in zip(st.columns(2), titles, (False, True), strict=True):
        with column, st.container(key=f"flow-{imagined}", border=True):
            st.markdown(f"**{title}**")
            layout.drawing(flow_picture(graph, scenario, imagined=imagined), "The graph, with this row’s values")


def _save(open_study: OpenStudy, query: Query) -> None:
    saved = any(other.changed(name="") == query for other in open_study.study.whatif)
    if st.button(
        "Saved" if saved else "Save this scenario",
        icon=":material/bookmark:",
        disabled=open_study.read_only or saved,
        width="stretch",
    ):
        open_study.edit(lambda study: study.changed(whatif=(*study.whatif, query)))
        st.rerun()
