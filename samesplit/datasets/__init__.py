"""Corpora: file readers, named corpora, bundled samples and splitting."""
