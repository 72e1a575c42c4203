"""What the command arranges for its whole process, arranged for one call in somebody else's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from core.base import openmp
from core.base.refusal import Refusal
from core.study.study import Study
from whyfore.interface.refusals import in_keywords


@contextmanager
def computing(study: Study) -> Iterator[None]:
    """Tasks already fill the cores, so the libraries get one thread each until the block ends."""
    with in_keywords(study), _libraries().limit(limits=1):
        yield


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
