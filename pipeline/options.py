"""Command-line options that several commands have."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

if TYPE_CHECKING:
    from lightsift.config import Config

Inputs = Annotated[
    list[Path] | None,
    Argument(metavar="INPUT...", help="Files, folders, globs or output folders of `ingest`."),
]
Out = Annotated[Path | None, Option(help="The output folder.")]
Labels = Annotated[Path | None, Option(help="A table of object_id (or ra and dec) and label.")]
Model = Annotated[str | None, Option(help="variables, ztf-supernovae, or a bundle's folder.")]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Ignore epochs after this day or MJD.")]
Feedback = Annotated[Path | None, Option(help="Verdicts exported from the report.")]


class Shared(NamedTuple):
    """The options of every command."""

    config: Annotated[Path | None, Option(help="A TOML configuration.")] = None
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="SECTION.KEY=VALUE", help="One setting.")
    ] = None
    workers: Annotated[int | None, Option(help="Threads; by default one per core.")] = None
    seed: Annotated[int | None, Option(help="Seeds splits, training and simulations.")] = None
    device: Annotated[str | None, Option(help="auto, cpu or gpu.")] = None
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None

    def load(self, given: Mapping[str, Any]) -> "Config":
        """The file, overridden by ``--set``, overridden by the options that were given."""
        from lightsift.configure import load_config, parse_assignments

        own = {name: getattr(self, name) for name in ("workers", "seed", "device", "scheduler")}
        options = {key: value for key, value in {**own, **given}.items() if value is not None}
        return load_config(self.config, parse_assignments(self.assignments or []), options)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Shared` in place of the command's first parameter."""

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def wrapper(**options: Any) -> None:
        command(Shared(*(options.pop(name) for name in Shared._fields)), **options)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*own, *inspect.signature(Shared).parameters.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
