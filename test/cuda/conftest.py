import pytest
from cuda_code import devices


@pytest.fixture(params=devices(), ids=lambda build: build.__name__)
def build(request):
    """Makes a function of a lowered module: on the emulator, and on a GPU if there is one."""
    return request.param
