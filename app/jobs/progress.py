"""One progress bar over several calls."""

from peanoseg.core import Progress
from peanoseg.core.internal import ProgressCallback


def portion(
    progress: ProgressCallback, start: float, stop: float, title: str = ""
) -> ProgressCallback:
    """A callback that fills the stretch of `progress` from `start` to `stop`."""

    def report(step: Progress) -> object:
        stage = ": ".join(filter(None, [title, step.stage]))
        return progress(Progress(start + step.fraction * (stop - start), stage))

    return report
