"""Simulated surveys and sources."""
