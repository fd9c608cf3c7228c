"""Paths of the app script and the pretrained weights: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
ROOT_DIRECTORY = _PACKAGE_DIRECTORY if (_PACKAGE_DIRECTORY / "app.py").exists() else _PACKAGE_DIRECTORY.parent
APP_PATH = ROOT_DIRECTORY / "app.py"
PRETRAINED_WEIGHTS_PATH = ROOT_DIRECTORY / "checkpoints" / "denoiser.safetensors"
