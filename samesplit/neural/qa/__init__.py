"""Question answering with a transformer."""
