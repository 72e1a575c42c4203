"""Runs a study on a frame as the command would: through a file."""

from benchmarks.simulation import analyse
from core.study.replay import as_object, replay


def run(frame=None, **study):
    return as_object(replay(analyse(frame, **study)))
