"""Outlier scorers and their frozen reference distributions."""
