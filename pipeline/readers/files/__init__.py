"""Kinds of file, each opened as a `Source`: column names, keywords and batches of rows."""
