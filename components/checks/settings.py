"""What the analyst can add to make the checks harder to pass."""

from collections.abc import Sequence

import streamlit as st

from components.session import OpenStudy
from components.text import plain
from core.base.words import listed
from core.checks.methods.table import CHECKS, chosen
from core.checks.options import ChecksOptions
from core.checks.result import Result
from core.question.variant import Need
from core.study.identified import estimand_of
from core.study.steps.checks import negative_outcomes, options_of, suits_dowhy
from core.study.steps.estimate import estimate
from core.study.steps.identify import column_kinds
from core.study.study import Study


def go_further(open_study: OpenStudy, failed: Sequence[Result]) -> None:
    def ask_dowhy() -> None:
        open_study.edit(lambda study: study.changed_in("checks", dowhy=True))

    study, kinds = open_study.study, open_study.peek(column_kinds)
    estimand, treatment = estimand_of(study), study.asked.treatment
    held = any(result.name == "negative_outcome" for result in failed)
    with st.container(border=True, key="go-further"):
        st.markdown("**Make it harder to pass**")
        negative, yardstick, second = st.columns([5, 5, 4], vertical_alignment="bottom")
        with negative:
            _column_picker(
                open_study,
                "negative_outcome",
                f"A column that “{treatment}” cannot have changed",
                negative_outcomes(study, kinds or {}),
                "Such as an earlier outcome",
                disabled=held,
            )
        with yardstick:
            adjusted = estimand.adjust if estimand else ()
            if study.asked.has(Need.DIFFERENCE):
                _column_picker(
                    open_study, "benchmark", "Measure hidden causes against", adjusted, "The strongest column"
                )
        if held:
            name = options_of(study).negative_outcome
            st.caption(
                plain(
                    f"“{name}” stays until its check passes. If “{treatment}” can change it after all, draw that "
                    "arrow on the Graph page."
                )
            )
        if not (open_study.peek(estimate) and open_study.result(suits_dowhy)):
            return
        asked = any(check.name == "dowhy" for check in chosen(options_of(study)))
        second.button(
            "Repeat with DoWhy",
            help="DoWhy is an independent library. It repeats the estimate, and runs checks of its own.",
            width="stretch",
            disabled=open_study.read_only or asked,
            key="ask-dowhy",
            on_click=ask_dowhy,
        )


def which_to_run(open_study: OpenStudy, failed: Sequence[Result]) -> None:
    """A failed check is not offered, so it cannot be switched off."""
    held = [result.name for result in failed]
    running = [check.name for check in chosen(options_of(open_study.study))]

    def choose(study: Study, names: list[str]) -> Study:
        usual = {check.name for check in chosen(ChecksOptions())}
        names = [*names, *(name for name in running if name in held)]
        run = None if set(names) - {"dowhy"} == usual else [name for name in names if name != "dowhy"]
        return study.changed_in("checks", run=run, dowhy="dowhy" in names)

    # Drawn only when open: a folded widget keeps its old value in the browser, and would send it back as an edit.
    if (folded := st.expander("Choose which checks run", key="which-checks", on_change="rerun")).open:
        folded.pills(
            "Checks to run",
            [check.name for check in CHECKS if check.name not in held],
            format_func=lambda name: CHECKS[name].title,
            selection_mode="multi",
            label_visibility="collapsed",
            **open_study.bind("checks-run", [name for name in running if name not in held], choose),
        )
        kept = f"A failed check stays until its cause is mended: {listed(it.title for it in failed)}. " * bool(failed)
        folded.caption(plain(f"{kept}The report names any check that is switched off and could have failed."))


def _column_picker(
    open_study: OpenStudy, key: str, label: str, names: Sequence[str], placeholder: str, *, disabled: bool = False
) -> None:
    current = getattr(options_of(open_study.study), key)
    st.selectbox(
        plain(label),
        list(dict.fromkeys([*names, *filter(None, [current])])),
        index=None,
        placeholder=placeholder,
        **open_study.bind(
            f"checks-{key}", current, lambda study, name: study.changed_in("checks", **{key: name}), disabled=disabled
        ),
    )
