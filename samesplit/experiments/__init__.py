"""Comparisons, their statistics, the leakage audit, tuning and learning curves."""
