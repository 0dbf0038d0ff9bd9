"""Measurements against peers. Each module has a ``main`` that prints Markdown tables."""
