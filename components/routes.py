"""Which pages a study has, and which it opens on."""

from core.study.study import Study


def first_page(study: Study) -> str:
    if not study.has_data:
        return "graph"
    if study.scorecard is not None:
        return "scorecard"
    if study.question:
        return "effect"
    return "data" if study.drivers is None else "drivers"


def left_out(study: Study | None) -> set[str]:
    """The pages that the sidebar does not offer. A scorecard and a ranking take the place of those they do not need."""
    if study is None:
        return {"scorecard", "drivers"}
    unused = {page for page in ("scorecard", "drivers") if getattr(study, page) is None}
    if len(unused) == 2:
        return unused
    in_use = {"discover": study.discover is not None, "whatif": study.mechanisms or study.whatif or study.explain}
    unused |= {page for page, used in in_use.items() if not used}
    if study.question is None:
        unused |= {"graph", "present", *(("effect", "segments") if study.scorecard is None else ())}
    return unused
