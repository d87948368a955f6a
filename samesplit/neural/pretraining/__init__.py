"""Masked-language-model training of encoders."""
