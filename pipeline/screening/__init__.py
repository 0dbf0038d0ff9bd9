"""From light curves to a short list worth vetting: outlier scores, artefacts and feedback."""
