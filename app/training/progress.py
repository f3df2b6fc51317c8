"""Training progress as text for the terminal and the window."""

from app.core.worker import Progress
from nlu.neural.jobs import TrainingProgress


def describe_progress(activity: str, progress: TrainingProgress) -> Progress:
    """Return a message such as "Training LSTM: step 40 of 300, 2 min left"."""
    message = f"{activity}: step {progress.step:,} of {progress.step_count:,}"
    if progress.remaining_seconds is not None:
        message += f", {format_duration(progress.remaining_seconds)} left"
    return Progress(message, progress.step / progress.step_count)


def format_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
