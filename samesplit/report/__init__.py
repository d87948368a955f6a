"""Renders plain data as text, tables, plots and HTML."""

from samesplit.report.exports import to_csv

__all__ = ["to_csv"]
