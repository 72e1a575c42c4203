"""The right answer, for a study of a written model, or one that still asks an example's question."""

from functools import cache

from core.base.refusal import Refusal
from core.study.analysis import Analysis
from core.study.examples import EXAMPLES, Example, example_of, example_source
from core.study.file import parse_study
from core.study.steps.whatif import model_effect
from core.study.study import Study

# What to call it, and its value.
Known = tuple[str, float]


def example_behind(study: Study) -> Example | None:
    """The example that the study names, or of whose data it stores an exact copy, as “digest/name”."""
    digest, _, name = (study.data or "").partition("/")
    example = EXAMPLES.get(name.removesuffix(".csv"))
    return example if example and len(digest) > 16 and _digest(example).startswith(digest) else example_of(study.data)


def known_answer(analysis: Analysis) -> Known | None:
    study = analysis.study
    if study.mechanisms and study.data is None and not study.prepare:
        effect = analysis.get(model_effect)
        return None if isinstance(effect, Refusal) else ("The model’s true effect", effect)
    example = example_behind(study)
    if example is None or example.known is None or study.prepare:
        return None
    own = example_study(example)
    # Among several arms, it also matters which two are compared.
    contrasts = {(it.asked.treated, it.asked.control) for it in (study, own)}
    same = _question(study) == _question(own) and (own.scorecard is None or len(contrasts) == 1)
    return (example.known_as, example.known()) if same else None


def truth_in_words(study: Study) -> str | None:
    example = example_behind(study)
    if example is None or not example.truth or study.prepare:
        return None
    return f"This example is simulated, so the truth is known: {example.truth}"


@cache
def _digest(example: Example) -> str:
    return example_source(example).digest()


@cache
def example_study(example: Example) -> Study:
    return parse_study(example.file.read_bytes())


def _question(study: Study) -> tuple[object, ...]:
    asked = study.asked
    reversed_contrast = str(asked.treated) in ("no", "0") or str(asked.control) in ("yes", "1")
    return asked.treatment, asked.measure.target, asked.population, asked.weights, reversed_contrast
