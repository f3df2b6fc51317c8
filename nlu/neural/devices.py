"""Device selection."""

import ctypes
import sys
from typing import Literal, NamedTuple

from nlu.errors import InputError

DEVICE_NAMES = ("auto", "cpu", "cuda")


class Device(NamedTuple):
    name: Literal["cpu", "cuda"]
    reason: str
    """Why this device is in use, for display: the GPU's name, or what ruled out CUDA."""


def select_device(requested_device: str) -> Device:
    """Return CUDA if it is allowed and available, otherwise the CPU. Needs torch only with a driver."""
    if requested_device not in DEVICE_NAMES:
        raise InputError(f"the device must be auto, cpu or cuda, not {requested_device}")
    if requested_device == "cpu":
        return Device("cpu", "the CPU was requested")
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Device("cpu", "no NVIDIA driver is installed")

    import torch

    if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
        return Device("cpu", "the installed torch was built without CUDA")
    try:
        return Device("cuda", torch.cuda.get_device_name())
    except RuntimeError as error:
        return get_fallback_device(error)


def get_fallback_device(error: RuntimeError) -> Device:
    """Return the CPU, with the CUDA `error` as the reason."""
    return Device("cpu", f"CUDA failed: {str(error).strip().partition('\n')[0]}")
