"""Fits and encodings that live in an output, so that they survive being killed."""

from __future__ import annotations

import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from gq_dist.api import exports
from gq_dist.api.resources import Resources
from gq_dist.api.sources import OWN_CORPUS, Source, record_corpus
from gq_dist.api.tables import claim_table
from gq_dist.corpus.ingest import check_strictly
from gq_dist.corpus.reader import Corpus, is_corpus, open_corpus
from gq_dist.errors import InputError
from gq_dist.learn import fitting
from gq_dist.learn.estimate import describe_job, is_long, pilot
from gq_dist.learn.labelling import label_all
from gq_dist.learn.model import KIND, Model, labels_shelf
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import FolderShelf
from gq_dist.learn.spaces import space_for
from gq_dist.runtime.events import Note
from gq_dist.runtime.output import claim_file, claim_output


def fit_run(
    resources: Resources, source: Source, settings: Settings, path: Path, overwrite: bool
) -> None:
    job = {"kind": KIND, "input": source.fingerprint, **asdict(settings)}
    with claim_output(path, job, overwrite) as output:
        if output.finished:
            verify_run(path)
            if is_corpus(path / OWN_CORPUS):
                check_strictly(open_corpus(path / OWN_CORPUS), source.strict)
            resources.listener(Note(f"{path} is already complete."))
            return
        if output.resumed:
            resources.listener(Note(f"Continuing {path} from its checkpoint."))
        with source.opened(resources, output.path) as corpus:
            chosen = settings.for_job(len(corpus), corpus.vertex_count)
            record_corpus(corpus, output)
            with resources.data(corpus, corpus.schema) as data:
                space = space_for(data, chosen)
                resources.listener(Note(describe_job(data, chosen)))
                if is_long(data) and not output.resumed:
                    resources.listener(Note(pilot(data, space, chosen)))
                shelves = FolderShelf(output.work), labels_shelf(output.path)
                fitting.fit(data, space, chosen, *shelves).write(output.path)
        output.finish()


def verify_run(path: Path) -> None:
    """Read the model and every label, and raise `DamagedError` at the first fault."""
    for _ in Model.load(path).labelling.bundles():
        pass


def estimate_run(resources: Resources, source: Source, settings: Settings) -> str:
    with (
        tempfile.TemporaryDirectory(prefix=".gq-work-") as folder,
        source.opened(resources, Path(folder)) as corpus,
        resources.data(corpus, corpus.schema) as data,
    ):
        chosen = settings.for_job(len(data), data.vertices)
        return f"{describe_job(data, chosen)}\n{pilot(data, space_for(data, chosen), chosen)}"


def encode_to(
    resources: Resources, model: Model, source: Source, path: Path, screen: bool, overwrite: bool
) -> str:
    """Write the table of labels, and return what to tell the user."""
    codebook = model.codebook if screen else replace(model.codebook, screen=None)
    job = {
        "kind": exports.KIND,
        "model": model.fingerprint,
        "input": source.fingerprint,
        "screen": screen,
    }
    skipped = path.with_name(f"{path.name}.rejected.csv")
    with claim_table(path, job, overwrite) as table:
        if table is None:
            if source.corpus is not None or not skipped.exists():
                return f"{path} is already complete."
            if source.strict:
                raise InputError(f"Some records could not be read; {skipped} lists them.")
            return f"{path} is already complete; {skipped} lists the records that it lacks."
        if table.resumed:
            resources.listener(Note(f"Continuing {path} from its checkpoint."))
        with (
            source.opened(resources, table.work) as corpus,
            resources.data(corpus, model.space.schema) as data,
        ):
            labelling, tally = label_all(data, codebook, labels_shelf(table.work))
        report = f"Wrote {len(corpus):,} labels to {path}. Distortion: {tally.distortion:.6g}"
        if source.corpus is None and len(corpus.rejected):
            report += "\n" + _list_rejected(corpus, skipped, table.replacing)
        elif table.replacing:
            skipped.unlink(missing_ok=True)  # it described the table that this one replaces
        table.finish(labelling)
    return report


def _list_rejected(corpus: Corpus, path: Path, overwrite: bool) -> str:
    rows = (map(exports.as_text, (record.place, record.reason)) for record in corpus.rejected)
    with claim_file(path, overwrite) as temporary:
        exports.write_csv(temporary, ("place", "reason"), rows)
    count, first = len(corpus.rejected), corpus.rejected[0]
    return f"{count:,} record(s) could not be read and are listed in {path}; the first is {first}"
