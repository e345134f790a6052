"""Asking NVIDIA's driver which GPU there is. That needs no toolkit, and creates no context."""

import ctypes
from functools import cache

_DRIVER = "libcuda.so.1"
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE
_CAPABILITY = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR


class NoGpuError(Exception):
    """Says why no GPU can be used."""


@cache
def present_architecture() -> str:
    """That of the first GPU, which is the one that CUDA's runtime uses."""
    try:
        driver = ctypes.CDLL(_DRIVER)
    except OSError:
        raise NoGpuError(f"no GPU was found: NVIDIA's driver ({_DRIVER}) is missing") from None
    device, number, digits = ctypes.c_int(), ctypes.c_int(), ""
    _check(driver, driver.cuInit(0))
    _check(driver, driver.cuDeviceGet(ctypes.byref(device), 0))
    for attribute in _CAPABILITY:
        _check(driver, driver.cuDeviceGetAttribute(ctypes.byref(number), attribute, device))
        digits += str(number.value)
    return f"sm_{digits}"


def _check(driver: ctypes.CDLL, status: int) -> None:
    if status == _NO_DEVICE:
        raise NoGpuError("no GPU was found: NVIDIA's driver sees none")
    if status:
        driver.cuGetErrorString(status, ctypes.byref(text := ctypes.c_char_p()))
        reason = text.value.decode() if text.value else f"status {status}"
        raise NoGpuError(f"no GPU can be used: NVIDIA's driver reports: {reason}")
