"""Short guided stories, each making one point. The narration holds no figure: those come from the study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from core.present.demo import views
from core.present.demo.views import View
from core.present.report.sections.segments import has_stakes
from core.present.report.sections.whatif import without_single_rows
from core.study.examples import EXAMPLES, Example
from core.study.known import example_behind
from core.study.study import Study


@dataclass(frozen=True)
class Adjusting:
    """Lets the audience tick which of these columns are adjusted for."""

    columns: tuple[str, ...]


@dataclass(frozen=True)
class Budget:
    """Lets the audience set the share of rows that can be treated."""


@dataclass(frozen=True)
class Slide:
    narration: str
    view: View
    control: Adjusting | Budget | None = None
    # Shows a variant of the study, without saving it.
    varied: Callable[[Study], Study] = lambda study: study


@dataclass(frozen=True)
class DemoStory:
    name: str
    title: str
    pitch: str
    example: Example
    slides: tuple[Slide, ...]
    changes: Mapping[str, Any] = field(default_factory=dict)
    # Where the audience goes on to explore.
    page: str = "effect"

    def study(self, of_example: Study) -> Study:
        return of_example.changed(title=self.title, **self.changes)


STORIES = (
    DemoStory(
        "simpson",
        "Better in every group, worse overall",
        "Simpson’s reversal, in real surgery records.",
        EXAMPLES["stones"],
        (
            Slide("You have a kidney stone, and two operations are on offer. Which do you choose?", views.opening),
            Slide("The hospital’s records favour keyhole surgery.", views.raw),
            Slide("Yet open surgery does better on small stones, and better on large ones too.", views.raw_within),
            Slide("Surgeons gave it the hard cases. Size drives both the choice and the cure.", views.graph),
            Slide(
                "Compare like with like, and the lead changes sides, though so few patients leave room for doubt.",
                views.effect,
            ),
        ),
    ),
    DemoStory(
        "sign",
        "The campaign that seemed to backfire",
        "The obvious comparison has the wrong sign.",
        EXAMPLES["campaign"],
        (
            Slide("Marketing sent out coupons, and finance wants to know if they paid.", views.opening),
            Slide("Customers who got one spent less. Time to cancel?", views.raw),
            Slide("But coupons went to customers who were already drifting away.", views.graph),
            Slide(
                "Among customers who are alike, the coupon works. Untick a column to see the bias return.",
                views.effect,
                Adjusting(("orders last year", "days since last order")),
            ),
        ),
        {"checks": None, "segments": None},
    ),
    DemoStory(
        "instrument",
        "A nudge that reveals the truth",
        "An instrument gets past a hidden cause.",
        EXAMPLES["invitation"],
        (
            Slide("Users of the new planner stay active for longer. Is that the planner’s doing?", views.opening),
            Slide("The gap is large. But keen users take up every feature, and keenness is in no table.", views.raw),
            Slide("Invitations to try it went out at random. That nudge owes nothing to keenness.", views.graph),
            Slide("Follow only the change that the invitation caused, and the real effect appears.", views.effect),
        ),
    ),
    DemoStory(
        "unanswerable",
        "When the honest answer is no",
        "A question that these data cannot settle.",
        EXAMPLES["support"],
        (
            Slide("Sales want to give premium support to everyone, to stop customers leaving.", views.opening),
            Slide("Their evidence looks overwhelming.", views.raw),
            Slide("But committed customers both buy support and renew, and nobody measured commitment.", views.graph),
            Slide(
                "No method can separate the two. All that can be said is a range, and what to measure.", views.effect
            ),
        ),
        page="graph",
    ),
    DemoStory(
        "check",
        "Caught in the act",
        "A check exposes a forgotten confounder.",
        EXAMPLES["vitamins"],
        (
            Slide("An employer is about to buy vitamins for all its staff.", views.opening),
            Slide("An analyst adjusts for age, and the result looks solid.", partial(views.effect, spoil=False)),
            Slide(
                "Vitamins cannot change last year’s sick days. If they seem to, something is missing. Tick “fitness”.",
                partial(views.checks, pictured="negative_outcome"),
                Adjusting(("age", "fitness")),
            ),
            Slide(
                "With fitness adjusted for, the benefit is gone.",
                views.effect,
                varied=lambda study: study.changed_in("question", confounders=("age", "fitness")),
            ),
        ),
    ),
    DemoStory(
        "targeting",
        "Stop wasting coupons",
        "An average hides who benefits.",
        EXAMPLES["campaign"],
        (
            Slide("Every coupon costs money. Who should get the next batch?", views.opening),
            Slide("On average, a coupon brings in about what it costs.", views.effect),
            Slide("But the average mixes customers who respond with customers who do not.", views.segments),
            Slide(
                "Send coupons only where they pay. Move the budget to see what that gains.", views.decision, Budget()
            ),
        ),
        {"checks": None},
        page="segments",
    ),
    DemoStory(
        "discovery",
        "Let the data draw the graph",
        "From bare columns to what drives what.",
        EXAMPLES["shop"],
        (
            Slide("A shop has daily figures, and no theory of how they hang together.", views.opening),
            Slide("A search proposes the arrows, and says how firmly the data support each.", views.discovery),
        ),
        page="discover",
    ),
    DemoStory(
        "cause",
        "Who broke the page?",
        "A slowdown is traced to its root.",
        EXAMPLES["latency"],
        (
            Slide("In June the page got slower, and every team points at another.", views.opening),
            Slide("Several services look slow, because each waits for the one before.", views.mechanisms),
            Slide("Charge each service only for what changed in it, and one stands out.", views.causes),
            Slide("Mend that one, and the gain flows all the way to the page.", views.scenario(0)),
        ),
        page="whatif",
    ),
    DemoStory(
        "launch",
        "The Texas that never was",
        "A blend of other states stands in for one.",
        EXAMPLES["texas"],
        (
            Slide("From 1993 Texas built prisons fast. There is no second Texas to compare with.", views.opening),
            Slide("So blend other states until they track its past, and see where the two part.", views.effect),
            Slide("Then try to break it: pretend that it began earlier, or in another state.", views.checks),
        ),
    ),
)


def story_of(pinned: Study | None) -> DemoStory | None:
    """The story that a pinned study was opened for."""
    told = (story for story in STORIES if pinned and pinned.title == story.title)
    return next((story for story in told if pinned and example_behind(pinned) is story.example), None)


def slides_of(study: Study) -> tuple[Slide, ...]:
    """A presentation of any study, from the sections that it has."""
    asked = study.question is not None
    offered = [
        (True, Slide(study.title or "Untitled study", views.opening)),
        (study.discover is not None, Slide("What the data suggest", views.discovery)),
        (asked, Slide("What we assume", views.graph)),
        (asked, Slide("How large the effect is", views.effect)),
        (asked, Slide("Whether to believe it", views.checks)),
        (study.segments is not None, Slide("For whom it works", views.segments)),
        (has_stakes(study), Slide("Whom to treat", views.decision, Budget())),
        (bool(study.hindsight and study.hindsight.rule), Slide("What should have been done", views.hindsight)),
        (without_single_rows(study).explain is not None, Slide("Why", views.causes)),
        *(
            (query.row is None, Slide(query.name or "What if", views.scenario(at)))
            for at, query in enumerate(study.whatif)
        ),
    ]
    return tuple(slide for wanted, slide in offered if wanted)
