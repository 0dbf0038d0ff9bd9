"""The step that reads new and changed input files, and keeps the index."""

import logging
from dataclasses import asdict
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pyarrow as pa

from lightsift.errors import InputError
from lightsift.tasks.fingerprints import code_version, fingerprint
from lightsift.tasks.inventory import InputFile, still_changing, take_inventory
from lightsift.tasks.sources import sources_of
from lightsift.tasks.step import Receipt, Step

if TYPE_CHECKING:
    from lightsift.tasks.shards import Shard

log = logging.getLogger("lightsift")


class Ingest(Step):
    def requires(self) -> list[Step]:
        return [*sources_of(self.job)]

    def settings(self) -> object:
        return self.config.ingest, [(str(file.path), file.stamp) for file in self.files]

    @cached_property
    def files(self) -> list[InputFile]:
        made = [path for source in sources_of(self.job) for path in source.curve_files]
        return take_inventory(self.job, made)

    @cached_property
    def shards(self) -> list["Shard"]:
        from lightsift.tasks.shards import Shard

        return [Shard(**shard) for shard in self.receipt.facts["_shards"]]

    def work(self, receipt: Receipt) -> None:
        from lightsift.readers.metadata import read_metadata
        from lightsift.tasks.index import FOLDER, Index, only_files, summarise

        store, settings = self.job.store, self.config.ingest
        if settings.metadata:
            read_metadata(settings.metadata, settings)  # to fail once, not for each input
        previous = Index.load(store)
        pieces = f"pieces-{fingerprint(code_version(), settings)}"
        has_pieces = previous.pieces == pieces and store.exists(pieces)
        known = previous.stamps if has_pieces else {}
        changed = [file for file in self.files if known.get(str(file.path)) != file.stamp]
        fresh, unreadable, waiting = self._read(changed, pieces)

        # A file that is being rewritten counts, until it is whole, with what it held before.
        listed = {str(file.path): file.stamp for file in self.files}
        read = {str(f.path): f.stamp for f in changed if str(f.path) not in {*unreadable, *waiting}}
        kept = {p: stamp for p, stamp in known.items() if listed.get(p) == stamp or p in waiting}
        parts = [previous.members_of([*kept]), *(only_files(part, [*read]) for part in fresh)]
        members = pa.concat_tables(parts)
        if not len(members):
            self._refuse_nothing(unreadable, waiting, had_objects=len(previous.members) > 0)
        index = previous.succeeded_by(members, pieces, kept | read, settings, self.config.workers)
        index.save(store)

        object_ids, n_epochs, fingerprints = summarise(index.members)
        shards = [asdict(shard) for shard in index.shards]
        receipt.stored = [FOLDER, pieces] if len(members) else [FOLDER]
        receipt.is_provisional = bool(unreadable or waiting)
        receipt.content = fingerprint(
            pieces, shards, object_ids.to_pylist(), fingerprints.tobytes().hex()
        )
        receipt.facts = {
            "files": len(self.files),
            "files_read": len(read),
            "objects": len(object_ids),
            "epochs": int(n_epochs.sum()),
            "problems": unreadable,
            "waiting": sorted(waiting),
            "_shards": shards,
        }

    def _read(
        self, files: list[InputFile], pieces: str
    ) -> tuple[list[pa.Table], dict[str, str], set[str]]:
        """Return the members read, why some files could not be, and those still being written."""
        from lightsift.tasks.pieces import group_files, read_group

        read = partial(read_group, self.job.store, pieces, self.config.ingest)
        results = list(self.map(read, list(group_files(files, self.config.workers))))
        # Afterwards, so that reading uses up the time that would otherwise be spent watching.
        waiting = {str(file.path) for file in still_changing(files, self.config.settle_seconds)}
        for path in waiting:
            log.warning("%s is still being written, and waits for the next run", path)
        causes = {path: why for result in results for path, why in result.unreadable.items()}
        unreadable = {path: why for path, why in causes.items() if path not in waiting}
        return [part for result in results for part in result.members], unreadable, waiting

    def _refuse_nothing(
        self, unreadable: dict[str, str], waiting: set[str], had_objects: bool
    ) -> None:
        if unreadable:
            raise InputError(next(iter(unreadable.values())))
        if waiting:
            raise InputError(f"{min(waiting)} is still being written: run again when it is whole")
        if had_objects or self.job.command != "ingest":
            inputs = ", ".join(map(str, self.config.inputs)) or "the download"
            if as_of := self.config.ingest.as_of:
                inputs += f" as of {as_of}"
            raise InputError(f"no light curves in {inputs}; earlier results are left as they were")
