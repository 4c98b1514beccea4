"""Fits that live in an output, so that they survive being killed."""

from __future__ import annotations

from pathlib import Path

from gq_dist.api.reports import write_fit_report
from gq_dist.api.resources import Resources
from gq_dist.api.sources import OWN_CORPUS, Source, record_corpus
from gq_dist.corpus.ingest import check_strictly
from gq_dist.corpus.reader import is_corpus, open_corpus
from gq_dist.learn import fitting
from gq_dist.learn.estimate import describe_job, is_long, pilot
from gq_dist.learn.model import KIND, Model, labels_shelf
from gq_dist.learn.settings import Settings
from gq_dist.learn.shelf import FolderShelf, LateShelf, Shelf
from gq_dist.learn.spaces import space_for
from gq_dist.runtime.events import Note
from gq_dist.runtime.output import claim_output

_SECONDS_WITHOUT_CHECKPOINTS = 3.0


def fit_run(
    resources: Resources, source: Source, settings: Settings, path: Path, overwrite: bool
) -> None:
    job = {"kind": KIND, "input": source.fingerprint, **settings.to_dict()}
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
            chosen = settings.for_job(len(corpus), corpus.vertex_count, corpus.schema)
            with (
                resources.data(corpus, settings.schema_for(corpus.schema)) as data,
                resources.history.kept_in(output, chosen.to_dict()),
            ):
                space = space_for(data, chosen)
                resources.listener(Note(describe_job(data, chosen)))
                if is_long(data) and not output.resumed:
                    resources.listener(Note(pilot(data, space, chosen)))
                work: Shelf = FolderShelf(output.work)
                if data.is_tiny and not output.resumed:
                    work = LateShelf(work, _SECONDS_WITHOUT_CHECKPOINTS)
                model = fitting.fit(data, space, chosen, work, labels_shelf(output.path))
                model.write(output.path)
                record_corpus(corpus, output)
                write_fit_report(model, data, output.path, "Codebook")
        output.finish()


def verify_run(path: Path) -> None:
    """Read the model and every label, and raise `DamagedError` at the first fault."""
    for _ in Model.load(path).labelling.bundles():
        pass


def estimate_run(resources: Resources, source: Source, settings: Settings) -> str:
    with (
        source.opened(resources) as corpus,
        resources.data(corpus, settings.schema_for(corpus.schema)) as data,
    ):
        chosen = settings.for_job(len(data), data.vertices, data.schema)
        return f"{describe_job(data, chosen)}\n{pilot(data, space_for(data, chosen), chosen)}"
