import pytest
from chains import Chain


@pytest.fixture
def chain():
    return Chain()
