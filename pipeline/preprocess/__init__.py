"""Clean, resample, detrend, stabilise and diagnose curves."""
