"""Whatever happens during `save`, the path holds a whole model."""

import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import samesplit as ss
from samesplit.baselines import MajorityClassifier

resource = pytest.importorskip("resource", reason="needs POSIX")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

OLD = MajorityClassifier().fit(["a"], ["old"])
NEW = MajorityClassifier().fit(["a"], ["new"]).set_params(class_weight=np.zeros(1_000_000))


@pytest.fixture
def saved(tmp_path):
    ss.save(OLD, path := tmp_path / "model.samesplit")
    return path


def in_child(function):
    child = multiprocessing.get_context("fork").Process(target=function, daemon=True)
    child.start()
    return child


def answer(path):
    return ss.load(path).predict(["a"])[0]


def test_a_kill_just_before_the_end_leaves_the_old_file_and_nothing_like_a_model(saved):
    def save_and_die():
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        ss.save(NEW, saved)

    child = in_child(save_and_die)
    child.join()
    assert (child.exitcode, answer(saved)) == (-signal.SIGKILL, "old")
    (litter,) = set(saved.parent.iterdir()) - {saved}
    assert litter.match(".model.samesplit.*.part")
    assert list(saved.parent.rglob("*.samesplit")) == [saved]
    with pytest.raises(FileNotFoundError):
        ss.load(litter)
    ss.save(NEW, saved)
    assert answer(saved) == "new"


@pytest.mark.parametrize("milliseconds", [0, 1, 3, 10, 30])
def test_a_kill_at_any_moment_leaves_a_whole_file(milliseconds, saved):
    def keep_saving():
        while True:
            ss.save(NEW, saved)

    child = in_child(keep_saving)
    while child.is_alive() and len(os.listdir(saved.parent)) == 1:
        time.sleep(0.0005)
    time.sleep(milliseconds / 1000)
    child.kill()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert answer(saved) in ("old", "new")
    assert [path for path in saved.parent.iterdir() if path.is_file()] == [saved]


def test_a_full_disk_leaves_the_old_file_and_no_other(saved):
    def save_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
        with pytest.raises(OSError, match=r"Cannot write .*model\.samesplit"):
            ss.save(NEW, saved)

    child = in_child(save_without_room)
    child.join()
    assert (child.exitcode, answer(saved)) == (0, "old")
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_again_keeps_permissions_and_links(saved):
    saved.chmod(0o640)
    (link := saved.with_name("link")).symlink_to(saved)
    ss.save(NEW, link)
    assert (saved.stat().st_mode & 0o777, link.is_symlink(), answer(saved)) == (0o640, True, "new")


def test_a_pipe_is_written_to_and_not_replaced(saved):
    os.mkfifo(pipe := saved.with_name("pipe"))
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        ss.save(NEW, pipe)
        saved.write_bytes(received.result())
    assert (pipe.is_fifo(), answer(saved)) == (True, "new")


def test_a_name_of_nearly_the_greatest_length(tmp_path):
    ss.save(OLD, path := tmp_path / ("น" * 84))
    assert answer(path) == "old"
