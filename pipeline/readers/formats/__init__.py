"""What each archive's columns mean, declared as a `Format`."""
