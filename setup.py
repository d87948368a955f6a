"""For tools that still look for setup.py; the configuration is in pyproject.toml."""

from setuptools import setup

setup()
