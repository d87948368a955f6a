"""Measurements beside the peers.

`python -m benchmarks` times everything; `python -m benchmarks.NAME` runs one study.
"""
