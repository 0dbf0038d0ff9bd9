"""Networks, training, calibration, outlier scorers and the bundle, on plain arrays."""
