"""Stochastic process models, and forecasts from them."""
