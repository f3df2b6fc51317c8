"""Settings that persist between runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, RootModel, ValidationError

from app.storage.files import (
    StorageError,
    describe_validation_error,
    get_data_directory,
    load_json,
    lock_file,
    save_json,
)

Device = Literal["auto", "cpu", "cuda"]

_SettingsFile = RootModel[dict[str, JsonValue]]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    format: int = 1
    menu: Path | None = None
    recent_menus: tuple[Path, ...] = ()
    parsers: tuple[str, ...] | None = None
    """The parsers selected in the window. None selects the defaults."""
    microphone: str | None = None
    speech_model: str | None = None
    """A Whisper model's name or directory. None selects the default for the device."""
    hands_free: bool = False
    speak_replies: bool = False
    window: dict[str, JsonValue] = {}
    """The window's state: geometry, theme, notation and so on."""


def load_settings(warn: Callable[[str], object] = lambda _: None) -> Settings:
    """Return the settings. An invalid value or file is reported through `warn` and takes the default."""
    path = _get_settings_path()
    try:
        stored = load_json(path, _SettingsFile).root
    except StorageError as error:
        warn(f"{error}. The default settings apply, and no change is saved until it is fixed or deleted.")
        return Settings()
    try:
        return Settings.model_validate(stored)
    except ValidationError as error:
        warn(f"{path}: {describe_validation_error(error)}. The default applies.")
        invalid_keys = {detail["loc"][0] for detail in error.errors()}
        return Settings.model_validate({key: stored[key] for key in stored.keys() - invalid_keys})


def update_settings(**changes: object) -> Settings:
    """Write only the keys in `changes`; other keys, even invalid or unknown ones, keep their values.

    Raises `StorageError` if the file is not a JSON object.
    """
    path = _get_settings_path()
    values = Settings.model_validate(changes).model_dump(mode="json", include=set(changes))
    with lock_file(path):
        save_json(path, _SettingsFile({"format": 1, **load_json(path, _SettingsFile).root, **values}))
        return load_settings()


def _get_settings_path() -> Path:
    return get_data_directory() / "settings.json"
