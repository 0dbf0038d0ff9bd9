"""The command line. Nothing heavy is imported until a command needs it."""

import json
import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import lightsift
from lightsift.archives.errors import ServiceError
from lightsift.catalogs.errors import CatalogError
from lightsift.errors import InputError
from lightsift.models.errors import ModelError
from lightsift.options import (
    AsOf,
    Feedback,
    Inputs,
    Labels,
    Model,
    Out,
    Shared,
    with_shared_options,
)

TASK_FAILED, WRONG_CALL, SOME_FILES_UNREAD = 1, 2, 3

log = logging.getLogger("lightsift")
app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def command(function: Any) -> Any:
    return app.command()(with_shared_options(function))


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(lightsift.__version__)
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show it.")
    ] = False,
) -> None:
    """Light curves in, a catalog of classes, periods and outliers out.

    Exit status: 0 done, 1 a task failed, 2 the call, configuration or input is wrong, 3 done but
    some files could not be read.
    """


@command
def run(
    shared: Shared,
    file: Annotated[Path | None, typer.Argument(metavar="CONFIG.toml")] = None,
    out: Out = None,
    as_of: AsOf = None,
    feedback: Feedback = None,
) -> None:
    """Run the whole graph, redoing only what has changed."""
    given = {"out": out, "ingest.as_of": as_of, "outliers.feedback": feedback}
    _run_job("run", shared._replace(config=file or shared.config), given)


@command
def ingest(shared: Shared, inputs: Inputs = None, out: Out = None, as_of: AsOf = None) -> None:
    """Read and clean light curves into two Parquet tables."""
    _run_job("ingest", shared, {"inputs": inputs, "out": out, "ingest.as_of": as_of})


@command
def prepare(
    shared: Shared,
    inputs: Inputs = None,
    out: Out = None,
    as_of: AsOf = None,
    plot: Annotated[bool, typer.Option("--plot", help="Draw each step.")] = False,
) -> None:
    """Resample, detrend, stabilise and diagnose."""
    given = {"inputs": inputs, "out": out, "ingest.as_of": as_of, "plot": plot or None}
    _run_job("prepare", shared, given)


@command
def periods(shared: Shared, inputs: Inputs = None, out: Out = None, as_of: AsOf = None) -> None:
    """Find each object's period."""
    _run_job("periods", shared, {"inputs": inputs, "out": out, "ingest.as_of": as_of})


@command
def train(
    shared: Shared,
    inputs: Inputs = None,
    labels: Labels = None,
    out: Out = None,
    as_of: AsOf = None,
    feedback: Feedback = None,
    start_from: Annotated[str | None, typer.Option("--from", help="A model to start from.")] = None,
    folds: Annotated[int | None, typer.Option(help="Also predict out of this many folds.")] = None,
) -> None:
    """Train a classifier; the output folder is its bundle."""
    given: dict[str, Any] = {"inputs": inputs, "labels": labels, "out": out, "ingest.as_of": as_of}
    given |= {"train.start_from": start_from, "train.folds": folds, "outliers.feedback": feedback}
    _run_job("train", shared, given)


@command
def classify(
    shared: Shared,
    inputs: Inputs = None,
    model: Model = None,
    out: Out = None,
    labels: Labels = None,
    as_of: AsOf = None,
    feedback: Feedback = None,
    early: Annotated[bool, typer.Option("--early", help="Also classify after each epoch.")] = False,
) -> None:
    """Write a catalog of classes, periods and outlier scores, and a report."""
    given = {"inputs": inputs, "model": model, "out": out, "labels": labels, "ingest.as_of": as_of}
    _run_job(
        "classify",
        shared,
        {**given, "outliers.feedback": feedback, "classify.early": early or None},
    )


@command
def outliers(
    shared: Shared,
    inputs: Inputs = None,
    out: Out = None,
    as_of: AsOf = None,
    feedback: Feedback = None,
) -> None:
    """Rank the strangest objects, with no labels and no model."""
    given = {"inputs": inputs, "out": out, "ingest.as_of": as_of, "outliers.feedback": feedback}
    _run_job("outliers", shared, given)


@command
def evaluate(
    shared: Shared,
    catalog: Annotated[Path, typer.Argument(help="A catalog, or the folder that holds it.")],
    labels: Labels = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    purity: Annotated[float | None, typer.Option(help="Find thresholds for this purity.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for the plots.")] = None,
) -> None:
    """Score a catalog on the labelled objects that its model never learned from."""
    config = shared.load({"labels": labels, "evaluate.purity": purity})
    if config.labels is None:
        raise InputError("evaluate needs --labels")
    result = lightsift.evaluate(catalog, config.labels, config=config)
    if out:
        from lightsift.catalogs.plots import plot_evaluation
        from lightsift.tasks.folder import OutputFolder

        with OutputFolder(out).adding() as staged:
            plot_evaluation(result, staged)
    print(json.dumps(result.to_dict(), indent=2) if as_json else result.to_text())


@command
def forecast(
    shared: Shared,
    inputs: Inputs = None,
    at: Annotated[Path | None, typer.Option(help="A table of object_id, band and time.")] = None,
    out: Out = None,
    as_of: AsOf = None,
) -> None:
    """Predict measurements, with 90% intervals."""
    _run_job("forecast", shared, {"inputs": inputs, "at": at, "out": out, "ingest.as_of": as_of})


@command
def fetch(
    shared: Shared,
    file: Annotated[Path | None, typer.Argument(metavar="[CONFIG.toml]")] = None,
    out: Out = None,
) -> None:
    """Download what the [fetch] section asks for."""
    _run_job("fetch", shared._replace(config=file or shared.config), {"out": out})


@command
def simulate(
    shared: Shared,
    out: Out = None,
    objects: Annotated[int | None, typer.Option(help="How many light curves.")] = None,
) -> None:
    """Write a simulated survey and its labels."""
    _run_job("simulate", shared, {"out": out, "simulate.objects": objects})


@command
def completeness(
    shared: Shared, inputs: Inputs = None, model: Model = None, out: Out = None
) -> None:
    """Inject simulated sources into the input's cadences and noise, and count those recovered."""
    _run_job("completeness", shared, {"inputs": inputs, "model": model, "out": out})


@command
def export(
    shared: Shared,
    catalog: Annotated[Path, typer.Argument(help="A catalog, or the folder that holds it.")],
    out: Annotated[Path, typer.Option(help="The output folder.")],
    formats: Annotated[
        list[str],
        typer.Option("--format", help="fits, votable, ecsv, csv, hats or cds; repeatable."),
    ],
) -> None:
    """Write a catalog in other formats."""
    from lightsift.catalogs.export import export
    from lightsift.tasks.folder import OutputFolder

    shared.load({})
    with OutputFolder(out).adding() as staged:
        for name in formats:
            export(catalog, name.lower(), staged)
    log.info("Results are in %s", out)


def _run_job(name: str, shared: Shared, given: Mapping[str, Any]) -> None:
    config = shared.load(given)
    from lightsift.tasks.runner import run_job

    outcome = run_job(name, config)
    log.info("Results are in %s", outcome.folder)
    for source, cause in outcome.problems.items():
        log.error("Left out: %s", cause if source in cause else f"{source}: {cause}")
    if outcome.problems:
        raise typer.Exit(SOME_FILES_UNREAD)


def main() -> None:
    # Our own workers use the cores; BLAS threads on top of them only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    try:
        app(prog_name="lightsift")
    except (InputError, ModelError, CatalogError) as error:
        print("lightsift:", *str(error).split(), file=sys.stderr)
        sys.exit(WRONG_CALL)
    except (ServiceError, OSError) as error:
        print("lightsift:", error, file=sys.stderr)
        sys.exit(TASK_FAILED)
