import os
from pathlib import Path

import pytest
from hypothesis import settings

# Test processes run side by side, and the models in them are too small to gain from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Unless downloads are asked for, a test finds no pretrained model, not even a cached one."""
    if "not download" in config.option.markexpr:
        os.environ["HF_HUB_OFFLINE"] = "1"
        os.environ["HF_HUB_CACHE"] = str(Path(__file__).with_name("no-pretrained-models"))


@pytest.fixture(scope="session")
def real_data():
    """A function from a corpus name to its folder, which skips the test if there is none."""

    def folder(name):
        root = os.environ.get("SAMESPLIT_DATA")
        if not root or not (Path(root) / name).is_dir():
            pytest.skip(f"needs the corpus {name} in the folder that SAMESPLIT_DATA names")
        return Path(root) / name

    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a small BERT with random weights."""
    from tests.neural.tiny_encoders import build_encoder

    return str(build_encoder(tmp_path_factory.mktemp("encoder"), "bert"))
