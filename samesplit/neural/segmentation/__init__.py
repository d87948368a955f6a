"""The neural word segmenter, and the file format that it shares with ICU."""
