"""The columns of the output tables. A name with <angle brackets> stands for a family."""

from typing import NamedTuple

INPUT_UNIT = "as input"


class Column(NamedTuple):
    description: str
    unit: str = ""
    ucd: str = ""


_OBJECTS = {
    "object_id": Column("Identifier of the object", "", "meta.id;meta.main"),
    "member_ids": Column("Input identifiers merged into it, joined by ';'", "", "meta.id.part"),
    "ra": Column("Right ascension, as given in the input", "deg", "pos.eq.ra;meta.main"),
    "dec": Column("Declination, as given in the input", "deg", "pos.eq.dec;meta.main"),
    "status": Column("'ok', or why the object was not processed", "", "meta.code.status"),
    "flags": Column("Cautions, joined by ';'", "", "meta.code.qual"),
    "survey": Column("Survey that the light curve came from", "", "meta.id;instr"),
    "unit": Column("Unit of this row's brightnesses; empty if unknown", "", "meta.unit"),
    "bands": Column("Bands observed, joined by ';'", "", "instr.bandpass"),
    "_healpix_29": Column("Nested HEALPix pixel of order 29, in HATS only", "", "pos.healpix"),
    "n_obs": Column("Detections kept", "", "meta.number;obs"),
    "n_limits": Column("Upper limits kept", "", "meta.number"),
    "n_dropped": Column("Epochs dropped by the quality cuts", "", "meta.number"),
    "time_system": Column("Time scale and reference point of this row's times", "", "time.scale"),
    "first_time": Column("First epoch (MJD, unless time_system is unknown)", "d", "time.start"),
    "last_time": Column("Last epoch (MJD, unless time_system is unknown)", "d", "time.end"),
}

_PERIODS = {
    "period": Column("Period; null if none is significant", "d", "time.period"),
    "period_err": Column("Standard error of the period", "d", "stat.error;time.period"),
    "period_fap": Column("False-alarm probability of the period", "", "stat.falsePositive"),
    "period_alt": Column("Next most likely period", "d", "time.period"),
    "epoch": Column(
        "Time of deepest minimum of light if eclipsing, else of maximum", "d", "time.epoch"
    ),
}

_PHOTOMETRY = {
    "mean_<band>": Column(
        "Weighted mean of the detections in band <band>", INPUT_UNIT, "phot.flux;stat.mean"
    ),
    "amplitude_<band>": Column(
        "Range from 5th to 95th percentile in band <band>", INPUT_UNIT, "src.var.amplitude"
    ),
    "mean": Column("Weighted mean of detections with no band", INPUT_UNIT, "phot.flux;stat.mean"),
    "amplitude": Column(
        "Range from 5th to 95th percentile with no band", INPUT_UNIT, "src.var.amplitude"
    ),
}

_CLASSES = {
    "predicted_class": Column("Most probable class", "", "src.class"),
    "probability": Column("Probability of the predicted class", "", "stat.probability"),
    "prob_<class>": Column("Probability of class <class>", "", "stat.probability"),
    "class_set": Column("Conformal set of plausible classes, joined by ';'", "", "src.class"),
    "out_of_domain": Column("The curve is unlike the model's training data", "", "meta.code.qual"),
    "split": Column(
        "train, validation, calibration or test; empty if new to the model", "", "meta.code"
    ),
    "out_of_fold": Column("Predicted by a fold that never saw the object", "", "meta.code"),
    "model_id": Column("Fingerprint of the model bundle", "", "meta.id;meta.software"),
}

_OUTLIERS = {
    "outlier_score": Column("Strangeness; higher is stranger", "", "stat.value"),
    "outlier_p": Column("Chance that an ordinary object is this strange", "", "stat.probability"),
    "outlier_reason": Column("What is strange about the object", "", "meta.note"),
    "neighbours": Column("Most similar reference objects, joined by ';'", "", "meta.id.assoc"),
    "neighbour_classes": Column("Their classes, joined by ';'", "", "src.class"),
    "outlier_distance": Column("Rarity (-log10) of its distance from others", "", "stat.value"),
    "outlier_range": Column("Rarity (-log10) of its most extreme number", "", "stat.value"),
    "outlier_embedding": Column("Rarity (-log10) of its place in the embedding", "", "stat.value"),
    "outlier_doubt": Column("Rarity (-log10) of the doubt about its class", "", "stat.value"),
    "outlier_reconstruction": Column("Rarity (-log10) of its autoencoder error", "", "stat.value"),
    "outlier_isolation": Column("Rarity (-log10) of its isolation-forest score", "", "stat.value"),
    "outlier_recent": Column("Rarity (-log10) of its newest epochs", "", "stat.value"),
    "artefact_score": Column("From 0 to 1; above 0.5 is probably an artefact", "", "stat.value"),
    "artefact_reason": Column("What looks instrumental", "", "meta.note"),
    "rank": Column("Place on the short list, from 1", "", "stat.rank"),
}

_MATCHES = {
    "match_status": Column(
        "known, new or disagreeing; empty if it could not be looked up", "", "meta.code"
    ),
    "match_id": Column("Name of the match in the other table", "", "meta.id.cross"),
    "match_type": Column("Type of the match in the other table", "", "src.class"),
    "match_separation": Column("Distance to the match", "arcsec", "pos.angDistance"),
}

_PROCESSES = {
    "process_band": Column("Band in which the process models were fitted", "", "instr.bandpass"),
    "process_model": Column("Best of white_noise, random_walk, drw and ar", "", "meta.code"),
    "white_sigma": Column("White noise: scatter beyond the errors", INPUT_UNIT, "stat.stdev"),
    "walk_sigma": Column("Random walk: typical step over one day", INPUT_UNIT, "stat.stdev"),
    "drw_sigma": Column("Damped random walk: long-term scatter", INPUT_UNIT, "stat.stdev"),
    "drw_tau_days": Column("Damped random walk: damping time", "d", "time.relax"),
    "drw_jitter": Column("Damped random walk: noise beyond the errors", INPUT_UNIT, "stat.stdev"),
    "ar_order": Column("Autoregression: order", "", "stat.fit.param"),
    "ar_sigma": Column("Autoregression: scatter of the innovations", INPUT_UNIT, "stat.stdev"),
    **{
        f"ar_phi{lag}": Column(f"Autoregression: coefficient at lag {lag}", "", "stat.fit.param")
        for lag in (1, 2, 3)
    },
}

_EPOCHS = {
    "time": Column("Time (MJD, unless the object's time_system is unknown)", "d", "time.epoch"),
    "band": Column("Photometric band", "", "instr.bandpass"),
    "member": Column("Position of its input identifier in member_ids, from 0", "", "meta.id.part"),
    "is_limit": Column("The value is an upper limit on the brightness", "", "meta.code"),
    "mag": Column("Magnitude, not dereddened", "mag", "phot.mag"),
    "mag_err": Column("Standard error of mag; null for a limit", "mag", "stat.error;phot.mag"),
    "flux": Column("Flux, not dereddened", INPUT_UNIT, "phot.flux"),
    "flux_err": Column(
        "Standard error of flux; null for a limit", INPUT_UNIT, "stat.error;phot.flux"
    ),
    "value": Column("Prepared or forecast value", INPUT_UNIT, "phot.flux"),
    "value_err": Column("Standard error of value", INPUT_UNIT, "stat.error;phot.flux"),
    "trend": Column("Trend that was removed", INPUT_UNIT, "phot.flux"),
    "n_epochs": Column("Epochs that the row rests on", "", "meta.number"),
    "is_empty": Column("A grid point with no value", "", "meta.code"),
    "days_since_detection": Column("Time since the outburst was first detected", "d", "time.age"),
    "method": Column("Method that made the forecast", "", "meta.code"),
    "lower": Column("Lower end of the forecast interval", INPUT_UNIT, "phot.flux;stat.min"),
    "upper": Column("Upper end of the forecast interval", INPUT_UNIT, "phot.flux;stat.max"),
}

_CHANGES = {
    "change": Column("new, removed, class or outlier", "", "meta.code"),
    "previous_class": Column("Predicted class in the run before", "", "src.class"),
}

_DIAGNOSTICS = {
    "resample_method": Column("How the series was resampled", "", "meta.code"),
    "step_days": Column("Spacing of the grid", "d", "time.resolution"),
    "stabilise_method": Column("Transform that stabilised the variance", "", "meta.code"),
    "stabilise_offset": Column("Offset of that transform", "", "stat.param"),
    "stabilise_scale": Column("Scale of that transform", "", "stat.param"),
    "stabilise_power": Column("Power of that transform", "", "stat.param"),
    "detrend_method": Column("How the trend was removed", "", "meta.code"),
    "window_days": Column("Window of the detrending", "d", "time.interval"),
    "n_points_<stage>": Column("Number of points <stage> preparing", "", "meta.number"),
    "mean_<stage>": Column("Mean <stage> preparing", "", "stat.value;stat.mean"),
    "std_<stage>": Column("Standard deviation <stage> preparing", "", "stat.stdev"),
    "noise_<stage>": Column("Root mean square of the errors <stage> preparing", "", "stat.error"),
    "midpoint_<stage>": Column("Value at the middle epoch <stage> preparing", "", "stat.value"),
    "stationary_<stage>": Column(
        "1 if it passes the KPSS test <stage> preparing, else 0; null if untested", "", "meta.code"
    ),
    "kpss_<stage>": Column("KPSS statistic <stage> preparing", "", "stat.value"),
    "kpss_p_<stage>": Column("KPSS p-value <stage> preparing", "", "stat.probability"),
    "adf_<stage>": Column("Dickey-Fuller statistic <stage> preparing", "", "stat.value"),
    "adf_p_<stage>": Column("Dickey-Fuller p-value <stage> preparing", "", "stat.probability"),
    "equal_variance_p_<stage>": Column(
        "P-value of equal variance <stage> preparing", "", "stat.probability"
    ),
    "lag_days_<stage>": Column("List of lags <stage> preparing", "d", "time.interval"),
    "acf_<stage>": Column("Autocorrelation at each lag <stage> preparing", "", "stat.correlation"),
    "structure_function_<stage>": Column(
        "Structure function at each lag <stage> preparing", "", "stat.value"
    ),
    "stage": Column("before or after preparing", "", "meta.code"),
    "n_curves": Column("Curves in the ensemble", "", "meta.number"),
    "time_average": Column("Mean along each curve, averaged", "", "stat.value;stat.mean"),
    "ensemble_average": Column("Mean across curves at mid-epoch", "", "stat.value;stat.mean"),
    "time_std": Column("Standard deviation along each curve, averaged", "", "stat.stdev"),
    "ensemble_std": Column("Standard deviation across curves at mid-epoch", "", "stat.stdev"),
    "between_share": Column("Share of the variance that lies between curves", "", "stat.value"),
}

_COMPLETENESS = {
    "host_id": Column("Input object whose cadence and noise the source got", "", "meta.id.parent"),
    "kind": Column("Kind of simulated source", "", "src.class"),
    "true_period": Column("Period injected", "d", "time.period"),
    "true_amplitude": Column("Amplitude injected, peak to peak in r", "mag", "src.var.amplitude"),
    "true_magnitude": Column("Nominal brightness injected", "mag", "phot.mag"),
    "recovered": Column("Given its class or, for an oddity, found as an outlier", "", "meta.code"),
    "period_recovered": Column("The period found is the one injected", "", "meta.code"),
    "binned_by": Column("Quantity binned; empty for all sources of the kind", "", "meta.code"),
    "bin_low": Column("Least value in the bin", "", "stat.value;stat.min"),
    "bin_median": Column("Median value in the bin", "", "stat.value;stat.median"),
    "bin_high": Column("Greatest value in the bin", "", "stat.value;stat.max"),
    "n_injected": Column("Sources injected", "", "meta.number"),
    "n_recovered": Column("Sources recovered", "", "meta.number"),
    "completeness": Column("Share of the injected sources recovered", "", "stat.value"),
    "completeness_low": Column("Lower end of its 95% Wilson interval", "", "stat.value;stat.min"),
    "completeness_high": Column("Upper end of its 95% Wilson interval", "", "stat.value;stat.max"),
    "period_completeness": Column("Share of the injected periods recovered", "", "stat.value"),
}

TABLES = {
    "Objects": _OBJECTS,
    "Periods": _PERIODS,
    "Photometry": _PHOTOMETRY,
    "Classes": _CLASSES,
    "Outliers": _OUTLIERS,
    "Cross-match": _MATCHES,
    "Process models": _PROCESSES,
    "Observations, prepared curves, forecasts and early classes": _EPOCHS,
    "Changes": _CHANGES,
    "Diagnostics and ensemble averages": _DIAGNOSTICS,
    "Completeness": _COMPLETENESS,
}
