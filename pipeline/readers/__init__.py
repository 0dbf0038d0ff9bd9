"""Files and tables in, batches of raw curves out."""
