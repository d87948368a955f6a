"""Neural sequence taggers."""
