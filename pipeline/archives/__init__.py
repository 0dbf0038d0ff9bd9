"""Downloads: one module per service."""
