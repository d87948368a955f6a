"""Corpora that load by name: the bundled samples, and public ones that are downloaded."""
