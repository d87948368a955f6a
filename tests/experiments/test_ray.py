"""A real Ray cluster on loopback. `ray_cluster.py` runs it, in a process with a home of its own."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import samesplit as ss

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray clusters run on Linux")


@pytest.fixture(scope="module")
def found():
    # A short path, because Ray puts Unix sockets in it.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file, Ray asks cloud metadata services where it is, statistics or not.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        env = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # use loopback, and look up no address
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
        command = [sys.executable, "-m", "tests.experiments.ray_cluster"]
        subprocess.run(command, env=env, check=True, timeout=600)
        return json.loads(Path(home, "found.json").read_text())


def test_the_cluster_listens_on_loopback_only(found):
    assert set(found["addresses"]) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_compare_gives_the_same_scores_as_locally(found):
    assert found["scores"] == ss.compare("sample", progress=False).to_frame()["score"].to_dict()


def test_tune_finishes_with_trials_pruned(found):
    assert len(found["states"]) == 14
    assert set(found["states"]) == {"complete", "pruned"}
    assert found["width"] > 20


def test_killing_the_worker_loses_no_result(found):
    quick, slow = found["rows"]
    assert (quick["score"], quick["error"], slow["error"]) == (1, None, None)
    assert 0.7 < slow["score"] < 0.9
    assert found["n_fits"] == 2
