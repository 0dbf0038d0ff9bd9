"""Light curves in, a catalog of classes, periods and outliers out."""

__version__ = "0.1.0"
