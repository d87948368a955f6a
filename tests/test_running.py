"""Other threads run during a fit, and Ctrl-C stops it."""

import signal
import sys
import threading
import time

import pytest
from sklearn.exceptions import NotFittedError

import samesplit as ss
from samesplit.baselines import SVMClassifier
from samesplit.baselines.solvers import dual, matrix
from samesplit.baselines.text import counting


@pytest.fixture
def no_forced_switches():
    """Another thread then runs only when this one lets go of the interpreter."""
    interval = sys.getswitchinterval()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)
    signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize(
    ("module", "name", "n_jobs"),
    [(dual, "_visit", 1), (counting, "_count", 1), (counting, "_count", 2)],
)
def test_a_thread_ticks_inside_a_kernel_and_ctrl_c_stops_the_fit(
    module, name, n_jobs, monkeypatch, no_forced_switches
):
    monkeypatch.setattr(matrix, "WORK_PER_CALL", 10_000)
    monkeypatch.setattr(counting, "CHUNK_SIZE", 50)
    monkeypatch.setattr(counting, "CHUNKS_A_ROUND", 2)
    monkeypatch.setattr(counting, "MIN_SHARE_OF_A_THREAD", 1000)
    train = ss.datasets.load("sample").train
    model = SVMClassifier(n_jobs=n_jobs).fit(train.X, train.y)  # compiles
    kernel, deadline = getattr(module, name), time.monotonic() + 60
    inside, ticks, later_calls = [], [], []

    def long_kernel(*arguments):
        later_calls.extend(ticks[:1])
        while True:
            inside.append(True)
            result = kernel(*arguments)
            inside.pop()
            if ticks or time.monotonic() > deadline:
                return result

    def tick():
        while not inside and time.monotonic() < deadline:
            time.sleep(0.001)
        if inside:
            ticks.append(True)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(module, name, long_kernel)
    ticker = threading.Thread(target=tick)
    ticker.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(train.X, train.y)
    ticker.join()
    assert len(later_calls) <= 4  # of hundreds
    with pytest.raises(NotFittedError):
        model.predict(train.X)
