"""Solvers for L2-regularised linear models. `linear.fit_linear` is the way in."""
