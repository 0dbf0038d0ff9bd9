"""The catalog's schema, writers, cross-match, evaluation and report."""
