"""The choice of the device on which the app runs the model."""

import streamlit as st

from graphedit_core.runtime.device_setting import get_device_setting, set_device_setting
from graphedit_core.ui import session, warmup

_WIDGET_KEY = "device"
_LABEL_BY_DEVICE = {"cuda": "GPU (CUDA)", "cpu": "CPU", "mps": "Apple GPU (MPS, experimental)"}


def show_device_control() -> None:
    """Offer the devices if there are several. The setting applies to the whole server, so visitors do not get it."""
    if session.is_public() or not warmup.is_torch_imported():
        return
    from graphedit_core.runtime.devices import list_device_types

    device_types = list_device_types()
    current_device = get_device_setting() or device_types[0]
    devices = list(dict.fromkeys([*device_types, current_device]))
    if len(devices) == 1:
        return
    st.session_state[_WIDGET_KEY] = current_device  # another tab may have changed it
    st.selectbox(
        "Device",
        devices,
        key=_WIDGET_KEY,
        format_func=lambda device: _LABEL_BY_DEVICE.get(device, device),
        on_change=lambda: set_device_setting(st.session_state[_WIDGET_KEY]),
        help="Applies to new jobs, until the app is restarted.",
    )
