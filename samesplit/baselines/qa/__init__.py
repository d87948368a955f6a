"""Question answering from word overlap and lexical features."""
