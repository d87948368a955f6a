import functools

import pytest


@pytest.fixture(scope="session")
def encoder_of(tmp_path_factory):
    """A function from a kind of encoder, such as "roberta", to the folder of a small one."""
    from tests.neural.tiny_encoders import build_encoder

    return functools.cache(lambda kind: str(build_encoder(tmp_path_factory.mktemp(kind), kind)))
