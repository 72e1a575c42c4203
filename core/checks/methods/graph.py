"""Tests the graph's implied independences, with Bonferroni's correction. `benchmarks.checks` holds our limits."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice, product

import pandas as pd

from core.base.numbers import number
from core.base.words import counted, listed
from core.base.work import Work
from core.checks.claims import Claims
from core.checks.pictures import MissingArrows
from core.checks.result import Check, Evidence, Remedy, graded
from core.graph.dag import Dag
from core.graph.independences import Independence, implied
from core.identify.adjustment import is_valid
from core.identify.problem import Problem
from core.learn.encoding import is_text
from core.learn.independence import Dependence, GcmTest
from core.question.question import Question
from core.question.variant import Need

# Corrected p-values, and the least correlation that is worth an arrow.
SURE, LIKELY, SMALL = 0.01, 0.05, 0.05
MOST_TESTS, MOST_ROWS = 1_000, 20_000
# The clearest suspects are tested again with the full blend of models, which takes a hundred times as long.
MOST_RETESTS, MOST_SHOWN = 8, 4

Tested = tuple[Independence, Dependence]


@dataclass(frozen=True)
class Failure:
    # The two columns, as the arrow that would allow their link.
    arrow: tuple[str, str]
    given: tuple[str, ...]
    correlation: float
    p_value: float


def run(case: Claims, work: Work) -> Evidence:
    claims, tester = list(islice(implied(case.graph), MOST_TESTS + 1)), _tester(case)
    tested = list(_screened(tester, claims[:MOST_TESTS], work.part(0, 0.5)))
    if not tested:
        return Evidence("skipped", "The graph’s claims are about free text, or about columns that too few rows have.")
    failures = list(islice(_confirmed(case, tester, tested, work.part(0.5, 1)), MOST_SHOWN))
    confounders = _confounders(case)
    failures.sort(key=lambda failure: (confounders.issuperset(failure.arrow), failure.p_value >= SURE))
    of_all = counted(len(tested), "such claim") + (" (the first of more)" if len(claims) > MOST_TESTS else "")
    picture = MissingArrows(tuple(failure.arrow for failure in failures))
    figures = {"tests": len(tested), "failures": [asdict(failure) for failure in failures]}
    if not failures:
        sentence = f"The graph says which columns should be unrelated. Testing {of_all} found no contradiction."
        return Evidence("pass", sentence, "Other graphs would fit as well.", picture, figures=figures)
    worst = failures[0]
    among = f" among rows alike in {listed(worst.given, 4)}" if worst.given else ""
    harmless = _harmless(case, [failure.arrow for failure in failures])
    meaning = (
        "The columns adjusted for are right whichever way the two are linked, so this leaves the answer as it is."
        if harmless
        else "An arrow is missing or points the wrong way, which can change what must be adjusted for."
    )
    return Evidence(
        graded(worst.p_value < SURE and not harmless, True),
        f"The graph says that {listed(worst.arrow)} are unrelated{among}, but the data show a link.",
        f"It is as strong as a correlation of {number(worst.correlation, 0.1)}, the clearest breach among {of_all}. "
        f"{meaning} Add an arrow only if it, and its direction, make sense to you.",
        picture,
        _table(failures),
        tuple(_remedies(Dag.of(case.graph), failures)),
        figures,
    )


def _harmless(case: Claims, links: list[tuple[str, str]]) -> bool:
    """Whether the adjustment stays valid with all the links, each being an arrow either way or a hidden cause."""
    confounders, estimand = _confounders(case), case.estimand
    if not (others := [link for link in links if not confounders.issuperset(link)]):
        return True
    # A full list may have left out the link that matters, and nothing is linked to a draw by chance.
    if estimand is None or estimand.strategy != "backdoor" or len(others) == MOST_SHOWN:
        return False
    problem = Problem.of(case.graph, case.question.treatment, case.question.outcome)
    if estimand.randomised and any(problem.treatment in link and problem.affected.isdisjoint(link) for link in others):
        return False
    return all(is_valid(replace(problem, dag=dag), set(estimand.adjust)) for dag in _mendings(problem.dag, links))


def _mendings(dag: Dag, links: list[tuple[str, str]]) -> Iterator[Dag]:
    if not links:
        yield dag
        return
    (one, other), hidden = links[0], f"\0{len(links)}"
    ways = [dag.with_arrows([it]) for it in ((one, other), (other, one)) if it[0] not in dag.descendants([it[1]])]
    for mended in (*ways, dag.with_hidden([hidden]).with_arrows(product([hidden], links[0]))):
        yield from _mendings(mended, links[1:])


def _confounders(case: Claims) -> set[str]:
    """Drawn as causes of both treatment and outcome, and so in every adjustment set, however they are related."""
    ends, arrows = (case.question.treatment, case.question.outcome), set(case.graph.arrows)
    return {name for name in case.graph.measured if all((name, end) in arrows for end in ends)}


def _tester(case: Claims) -> GcmTest:
    frame, cluster = case.table.use(case.graph.measured), case.question.cluster
    if len(frame) > MOST_ROWS:
        frame = frame.sample(MOST_ROWS, random_state=case.seed)
    clusters = None if cluster is None else pd.factorize(case.table.use([cluster])[cluster].loc[frame.index])[0]
    return GcmTest(frame, clusters, case.seed)


def _screened(tester: GcmTest, claims: list[Independence], work: Work) -> Iterator[Tested]:
    for position, claim in enumerate(claims):
        work.report(position / len(claims))
        if any(is_text(tester.frame[name]) for name in (claim.variable, claim.other)):
            continue
        if found := tester.quick(claim.variable, claim.other, claim.given):
            yield claim, found


def _confirmed(case: Claims, tester: GcmTest, tested: list[Tested], work: Work) -> Iterator[Failure]:
    """Those that both kinds of model reject, but not the echoes of a clearer failure, which its arrow would mend."""

    def rejects(found: Dependence) -> bool:
        return found.p_value * len(tested) < LIKELY and found.size > SMALL

    mended, retests = Dag.of(case.graph), 0
    selected = {node.name for node in case.graph.nodes if node.selected}
    confounders = _confounders(case)
    suspects = [(claim, first) for claim, first in tested if rejects(first)]
    suspects.sort(key=lambda pair: (confounders.issuperset((pair[0].variable, pair[0].other)), -pair[1].size))
    for claim, first in suspects:
        if retests == MOST_RETESTS or not mended.separated([claim.variable], [claim.other], {*claim.given, *selected}):
            continue
        work.report((retests := retests + 1) / MOST_RETESTS)
        if (second := tester.thorough(claim.variable, claim.other, claim.given)) and rejects(second):
            arrow = _arrow(case.question, mended, claim)
            mended = mended.with_arrows([arrow])
            yield Failure(arrow, claim.given, second.size, max(first.p_value, second.p_value) * len(tested))


def _arrow(question: Question, dag: Dag, claim: Independence) -> tuple[str, str]:
    """One that closes no cycle. Where either way would do, it points at the outcome or the treatment."""

    def merit(arrow: tuple[str, str]) -> tuple[bool, ...]:
        tail, head = arrow
        return tail not in dag.descendants([head]), head == question.outcome, head == question.treatment

    return max((claim.other, claim.variable), (claim.variable, claim.other), key=merit)


def _remedies(dag: Dag, failures: list[Failure]) -> Iterator[Remedy]:
    """Each missing arrow, and its reverse unless that would close a loop."""
    for failure in failures:
        for tail, head in (failure.arrow, failure.arrow[::-1]):
            if tail not in dag.descendants([head]):
                yield Remedy(f"Add {tail} → {head}", arrow=(tail, head))


def _table(failures: list[Failure]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Should be unrelated": [" and ".join(one.arrow) for one in failures],
            "Among rows alike in": [", ".join(one.given) or "–" for one in failures],
            "Correlation": [number(one.correlation, 0.1) for one in failures],
            "Corrected p-value": ["under 0.001" if one.p_value < 0.001 else f"{one.p_value:.3f}" for one in failures],
        }
    )


def _obstacle(case: Claims) -> str | None:
    if not case.question.has(Need.FULL_OUTCOME) and any(
        case.question.outcome in (it.variable, it.other) for it in islice(implied(case.graph), 1000)
    ):
        return f"The graph makes claims about the time to the event, and “{case.question.outcome}” is often cut short."
    if next(implied(case.graph), None) is None:
        return "The graph lets every column be related to every other, so it makes no claim that data could refute."
    return None


CHECK = Check(
    "graph",
    "The graph against the data",
    "A missing arrow, or one drawn the wrong way, where it leaves a link that the graph rules out.",
    run,
    _obstacle,
    needs=(Need.ROW_CASE,),
    misses="Needless arrows, and mistakes that imply nothing testable, such as most hidden causes.",
    scope="assumptions",
)
