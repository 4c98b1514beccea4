"""The commands that write labels. Each returns what to tell the user, and survives being killed."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from gq_dist.api.exports import check_suffix, write_table
from gq_dist.api.labels import Layout, label_blocks
from gq_dist.api.resources import Resources
from gq_dist.api.sources import Source
from gq_dist.api.subjects import Subject
from gq_dist.api.tables import KIND, claim_table, save_table
from gq_dist.corpus.reader import Corpus
from gq_dist.errors import InputError
from gq_dist.formats.writing.cells import write_rows
from gq_dist.learn.labelling import label_all
from gq_dist.learn.model import Model
from gq_dist.locations import remove
from gq_dist.runtime.events import Note
from gq_dist.runtime.output import claim_file


def export_to(
    resources: Resources, subject: Subject, layout: Layout, path: Path, overwrite: bool
) -> str:
    model, labelling = subject.model, subject.model.labelling
    check_suffix(path)
    layout.check(model)
    if not layout.runner_up:
        written = save_table(label_blocks(resources, subject, labelling, layout), path, overwrite)
    else:
        job = {"kind": KIND, "model": model.fingerprint, **asdict(layout)}
        with claim_table(path, job | {"input": subject.corpus.fingerprint}, overwrite) as table:
            if written := table is not None:
                blocks = label_blocks(
                    resources, replace(subject, work=table.work), labelling, layout
                )
                table.finish(partial(write_table, blocks(), path))
    return _wrote(len(labelling), layout, path) if written else f"{path} is already complete."


def encode_to(
    resources: Resources,
    model: Model,
    source: Source,
    layout: Layout,
    path: Path,
    screen: bool,
    overwrite: bool,
) -> str:
    check_suffix(path)
    layout.check(model)
    job = {"kind": KIND, "model": model.fingerprint, "input": source.fingerprint, "screen": screen}
    if not screen:
        unscreened = replace(model.codebook, screen=None)
        model = replace(model, state=replace(model.state, codebook=unscreened))
    skipped = path.with_name(f"{path.name}.rejected.csv")
    with claim_table(path, job | asdict(layout), overwrite) as table:
        if table is None:
            return _complete(source, path, skipped)
        if table.resumed:
            resources.listener(Note(f"Continuing {path} from its checkpoint."))
        with source.opened(resources, table.work) as corpus:
            subject = Subject(model, others=corpus, work=table.work)
            with resources.data(corpus, subject.schema) as data:
                labelling, tally = label_all(
                    data, model.codebook, subject.shelf(resources, "labels")
                )
                blocks = label_blocks(resources, subject, labelling, layout)
        report = f"{_wrote(len(corpus), layout, path)} Distortion: {tally.distortion:.6g}"
        if source.corpus is None and len(corpus.rejected):
            report += "\n" + _list_rejected(corpus, skipped, table.replacing)
        elif table.replacing and skipped.is_file():
            remove(skipped)  # it described the table that this one replaces
        table.finish(partial(write_table, blocks(), path))
    return report


def _wrote(graphs: int, layout: Layout, path: Path) -> str:
    if layout.representatives:
        return f"Wrote up to {layout.representatives:,} of each cluster's members to {path}."
    return f"Wrote {graphs:,} labels to {path}."


def _complete(source: Source, path: Path, skipped: Path) -> str:
    if source.corpus is not None or not skipped.exists():
        return f"{path} is already complete."
    if source.strict:
        raise InputError(f"Some records could not be read; {skipped} lists them.")
    return f"{path} is already complete; {skipped} lists the records that it lacks."


def _list_rejected(corpus: Corpus, path: Path, overwrite: bool) -> str:
    with claim_file(path, overwrite) as temporary, temporary.open("wb") as file:
        write_rows([("place", "reason")], file)
        write_rows(((record.place, record.reason) for record in corpus.rejected), file)
    count, first = len(corpus.rejected), corpus.rejected[0]
    return f"{count:,} record(s) could not be read and are listed in {path}; the first is {first}"
