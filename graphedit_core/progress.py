"""Progress reporting for long-running tasks."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Update:
    """A progress update, which a task passes to its `progress` callback.

    Attributes:
        fraction: The completed fraction of the task, from 0 to 1.
        message: The current stage, as one line of text.
        loss: The training loss, or None if the task is not training.

    Example:
        >>> import graphedit_core as ge
        >>> update = ge.Update(0.25, "Training", loss=0.7)
        >>> print(f"{update.fraction:.0%} {update.message}")
        25% Training
    """

    fraction: float
    message: str
    loss: float | None = None


ProgressCallback = Callable[[Update], None]


def report_progress(
    progress: ProgressCallback | None, fraction: float, message: str, loss: float | None = None
) -> None:
    if progress is not None:
        progress(Update(min(fraction, 1.0), message, loss))


def scale_progress(progress: ProgressCallback | None, start: float, end: float) -> ProgressCallback:
    """Return a callback for a subtask, which maps its fractions from [0, 1] to [`start`, `end`]."""

    def report_scaled(update: Update) -> None:
        report_progress(progress, start + (end - start) * update.fraction, update.message, update.loss)

    return report_scaled
