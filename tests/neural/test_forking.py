import ctypes
import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import numba
import numpy as np
import pytest

from samesplit.neural import forking
from tests.models import sample, small_model

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has both MKL and fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore::UserWarning"),
]


@numba.cfunc("void(CPointer(float64))")
def slow_clean_up(result):
    """Stands in for MKL's, whose time under its lock is too short to hit on purpose."""
    total = 1.0
    for _ in range(10**7):
        total = np.sqrt(total + 2)
    result[0] = total


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_a_fork_waits_until_a_joined_thread_has_cleaned_up(tiny_encoder, method):
    train, _ = sample("classification")
    model = small_model("classification/transformer", tiny_encoder).fit(train.X, train.y)
    libc, key, result = ctypes.CDLL(None), ctypes.c_uint(), ctypes.c_double()
    assert libc.pthread_key_create(ctypes.byref(key), slow_clean_up.ctypes) == 0

    def work():
        model.fit(train.X, train.y) if method == "fit" else model.predict(train.X)
        libc.pthread_setspecific(key, ctypes.byref(result))

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not result.value))
    child.start()
    child.join()
    libc.pthread_key_delete(key)
    assert child.exitcode == 0


def test_a_child_that_forks_again_does_not_wait_for_itself():
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not forking._native_threads_sleep())
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_a_child_predicts_after_its_parent_has_used_many_threads(tiny_encoder):
    program = f"""
import multiprocessing, sys
from tests.models import sample, small_model
train, _ = sample("classification")
model = small_model("classification/transformer", {tiny_encoder!r}).fit(train.X, train.y)
child = multiprocessing.get_context("fork").Process(target=model.predict, args=(train.X,))
child.start()
child.join(120)
child.kill()
sys.exit(child.exitcode != 0)
"""
    threads = {"OMP_NUM_THREADS": "2", "TOKENIZERS_PARALLELISM": "true"}
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", program], env=os.environ | threads, cwd=root, check=True)
