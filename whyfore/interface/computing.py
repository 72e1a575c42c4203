"""What the command arranges for its whole process, arranged for one call in somebody else's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

from core.base import openmp
from core.base.refusal import Refusal
from core.study.study import Study
from whyfore.interface.refusals import in_keywords

_calls: list[object] = []
_limit, _counting = ExitStack(), Lock()


@contextmanager
def computing(study: Study) -> Iterator[None]:
    """Tasks already fill the cores, so BLAS gets one thread. Calls may overlap, and the last to end lifts the limit."""
    with _counting:
        if not _calls:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _calls.append(study)
    try:
        with in_keywords(study):
            yield
    finally:
        with _counting:
            _calls.pop()
            if not _calls:
                _limit.close()


@cache
def _libraries() -> ThreadpoolController:
    if variables := openmp.needed_variables():
        settings = " ".join(f'{name}="{value}"' for name, value in variables.items())
        raise Refusal(
            "LightGBM, on which the estimates rest, lacks an OpenMP runtime.",
            f"{openmp.REMEDY} Or start Python with {settings}, which lends it that of scikit-learn.",
        )
    # A controller knows only the libraries that are loaded, and SciPy brings a BLAS of its own.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
