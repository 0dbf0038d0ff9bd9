"""The period search: scan, refine, significance."""
