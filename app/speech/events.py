"""The events that a Listener emits."""

from dataclasses import dataclass
from enum import Enum, auto

from app.core.worker import Progress
from app.speech.audio import Recording
from nlu.transcript import UncertainWord


class ListenerState(Enum):
    IDLE = auto()
    WAITING = auto()
    """Hands-free mode is on, and no speech is detected."""
    LISTENING = auto()
    TRANSCRIBING = auto()


@dataclass(frozen=True)
class InputLevel:
    """The microphone's signal level, from 0 (-60 dB) to 1 (full scale)."""

    value: float


@dataclass(frozen=True)
class MicrophoneList:
    names: tuple[str, ...]


@dataclass(frozen=True)
class ModelLoaded:
    model: str
    """The draft model's name alone while the review model is not loaded yet."""
    device: str
    device_reason: str = ""


@dataclass(frozen=True)
class PartialTranscript:
    """The transcript so far, which may still change."""

    text: str


@dataclass(frozen=True)
class FinalTranscript:
    text: str
    """Empty if no words were recognized."""
    recording: Recording
    latency_ms: float
    """From the end of the recording to this event."""
    complete: bool = True
    """False if the recording was interrupted. The text is then shown but not submitted."""
    uncertain_words: tuple[UncertainWord, ...] = ()


@dataclass(frozen=True)
class SpeechFailure:
    message: str


type SpeechEvent = (
    ListenerState
    | InputLevel
    | MicrophoneList
    | Progress
    | ModelLoaded
    | PartialTranscript
    | FinalTranscript
    | SpeechFailure
)
