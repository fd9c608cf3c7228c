"""The default device of this process. This module does not import torch, so that the app starts without it."""

import os

_DEVICE_VARIABLE = "GRAPHEDIT_DEVICE"


def get_device_setting() -> str | None:
    return os.environ.get(_DEVICE_VARIABLE) or None


def set_device_setting(device: str) -> None:
    """Make `device` the default of the tasks that start from now on, in every thread."""
    os.environ[_DEVICE_VARIABLE] = device
