"""Tokenizers, vectorizers, and the counting core that the vectorizers share.

The core makes no Python string for a token or an n-gram. Texts go through it a chunk at a time:

1. `spans` puts the chunk in one UTF-8 buffer, where a string is a start and an end.
2. `scanner` finds the tokens, and `analyzers` makes n-grams of them.
3. `string_table` and `term_tables` give each distinct term an integer.
4. `counting` turns each text's integers into a row of a sparse matrix.
5. `learning` sorts and prunes the terms, and `weighting` turns counts into TF-IDF.
"""
