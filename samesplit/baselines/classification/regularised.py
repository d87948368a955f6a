"""Linear classifiers that minimise a loss plus a penalty on the weights."""

import numpy as np

from samesplit.baselines.classification.examples import Examples
from samesplit.baselines.classification.linear import LinearClassifier
from samesplit.baselines.solvers.linear import fit_linear
from samesplit.baselines.solvers.problem import Problem, Solution
from samesplit.parameters import check_count, check_rate

# Held-out scores hardly change once the gap is this small.
ROUGH_TOL = 0.1


class RegularisedClassifier(LinearClassifier):
    """A subclass takes `C`, `tol` and `max_iter`, and writes `_problem`."""

    C: float
    tol: float
    max_iter: int

    def _problem(self, examples: Examples) -> Problem:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_rate("C", self.C)
        check_rate("tol", self.tol)
        check_count("max_iter", self.max_iter)

    def _solve(
        self, examples: Examples, rng: np.random.Generator, start: Solution | None, rough: bool
    ) -> Solution:
        tol = max(self.tol, ROUGH_TOL) if rough else self.tol
        problem = self._problem(examples)
        return fit_linear(problem, tol=tol, max_iter=self.max_iter, random_state=rng, start=start)
