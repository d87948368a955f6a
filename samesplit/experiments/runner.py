"""Runs jobs: in this process, in joblib's worker processes, or on a Ray cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from samesplit.datasets.corpus import Corpus
from samesplit.experiments.estimators import has_gpu, wants_gpu
from samesplit.experiments.job_store import JobStore
from samesplit.experiments.jobs import Job, Outcome, run_job
from samesplit.extras import require, unknown_name
from samesplit.files import PathLike
from samesplit.jit import count_threads


@dataclass(frozen=True)
class Workers:
    """Somewhere to send jobs, `width` at a time."""

    width: int
    submit: Callable[[Job, Path | None], Future[Outcome]]


@contextmanager
def _local_workers(corpus: Corpus, n_jobs: int | None, gpu: bool) -> Iterator[Workers]:
    # Jobs that shared one GPU would run out of its memory and spoil each other's times.
    width = 1 if gpu and has_gpu() else count_threads(n_jobs)
    if width == 1:

        def run_now(job: Job, checkpoint: Path | None) -> Future[Outcome]:
            done: Future[Outcome] = Future()
            done.set_result(run_job(job, corpus, checkpoint))
            return done

        yield Workers(1, run_now)
        return

    from joblib.externals.loky import get_reusable_executor

    share = str(max(1, count_threads(-1) // width))
    limits = {f"{library}_NUM_THREADS": share for library in ("OMP", "OPENBLAS", "MKL", "RAYON")}

    def pool() -> Any:
        return get_reusable_executor(width, env=limits)  # a new one if a worker has died

    try:
        yield Workers(width, lambda job, folder: pool().submit(run_job, job, corpus, folder))
    except BaseException:
        pool().shutdown(kill_workers=True)
        raise


@contextmanager
def _ray_workers(corpus: Corpus, n_jobs: int | None, gpu: bool) -> Iterator[Workers]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = require("ray", "ray")
    if not ray.is_initialized():
        try:
            ray.init(os.environ.get("RAY_ADDRESS", "auto"), log_to_driver=False)
        except ConnectionError as error:
            raise ConnectionError(
                "Found no Ray cluster. Start one with `ray start`, or set RAY_ADDRESS."
            ) from error
    resources, shared_corpus, tasks = ray.cluster_resources(), ray.put(corpus), []
    remote = ray.remote(run_job)  # Ray runs a task again if its worker or its node dies

    def submit(job: Job, checkpoint: Path | None) -> Future[Outcome]:
        n_gpus = int(wants_gpu(job.estimator) and "GPU" in resources)
        tasks.append(remote.options(num_gpus=n_gpus).remote(job, shared_corpus, checkpoint))
        return tasks[-1].future()

    slots = resources["GPU"] if gpu and "GPU" in resources else resources.get("CPU", 1)
    try:
        yield Workers(n_jobs if n_jobs and n_jobs > 0 else max(1, int(slots)), submit)
    except BaseException:
        for task in tasks:
            ray.cancel(task, force=True)
        raise


BACKENDS = {"local": _local_workers, "ray": _ray_workers}


class Runner:
    """Runs jobs on one corpus, and keeps the finished ones if there is an output folder."""

    def __init__(
        self,
        corpus: Corpus,
        backend: str = "local",
        n_jobs: int | None = None,
        out: PathLike | None = None,
        progress: bool = True,
    ) -> None:
        if backend not in BACKENDS:
            raise ValueError(unknown_name("backend", backend, BACKENDS))
        self.corpus, self.backend, self.n_jobs, self.progress = corpus, backend, n_jobs, progress
        self.store = None if out is None else JobStore(out, corpus)

    def workers(self, estimators: Iterable[Any]) -> AbstractContextManager[Workers]:
        return BACKENDS[self.backend](self.corpus, self.n_jobs, any(map(wants_gpu, estimators)))

    def as_finished(
        self, workers: Workers, jobs: Iterable[tuple[Job, str | None]]
    ) -> Iterator[tuple[Job, Outcome]]:
        """Run (job, key of its checkpoint) pairs, and yield each job with its outcome.

        A job is drawn only when a worker is free, so it may depend on the outcomes before it.
        """
        running: dict[Future[Outcome], Job] = {}

        def next_outcome() -> tuple[Job, Outcome]:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            crash = future.exception()
            outcome = Outcome(error=f"The worker died: {crash}") if crash else future.result()
            return running.pop(future), outcome

        for job, key in jobs:
            checkpoint = self.store.checkpoint(key) if self.store and key else None
            self.say(f"{job.label}: fitting")
            running[workers.submit(job, checkpoint)] = job
            if len(running) == workers.width:
                yield next_outcome()
        while running:
            yield next_outcome()

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """The jobs' outcomes, in order. Those in the output folder are not run again."""
        outcomes: dict[Job, Outcome] = {}
        keys = {job: self.store.job_key(job) for job in jobs} if self.store else {}
        for job, key in keys.items():
            if self.store and (outcome := self.store.get(key)):
                outcomes[job] = outcome
                self.say(f"{job.label}: kept from an earlier run")
        if waiting := [(job, keys.get(job)) for job in jobs if job not in outcomes]:
            with self.workers(job.estimator for job, _ in waiting) as workers:
                for job, outcome in self.as_finished(workers, waiting):
                    outcomes[job] = outcome
                    if self.store and not outcome.error:
                        self.store.put(keys[job], outcome)
                    status = outcome.error or f"fitted in {outcome.fit_seconds:.2f} s"
                    self.say(f"{job.label}: {status}")
        return [outcomes[job] for job in jobs]

    def kept_model(self, job: Job, outcome: Outcome) -> Any:
        """The job's fitted model from memory or the output folder, or None if it is in neither."""
        if outcome.model is None and self.store:
            outcome.model = self.store.get_model(self.store.job_key(job))
        return outcome.model

    def model_of(self, job: Job, outcome: Outcome) -> Any:
        """The job's fitted model, fitted again if it was not kept."""
        if self.kept_model(job, outcome) is None:
            again = run_job(replace(job, keep_model=True, predict_on=()), self.corpus)
            if again.error:
                raise RuntimeError(f"{job.label} could not be fitted again: {again.error}")
            outcome.model = again.model
        return outcome.model

    def say(self, message: str) -> None:
        if self.progress:
            print(message, file=sys.stderr, flush=True)
