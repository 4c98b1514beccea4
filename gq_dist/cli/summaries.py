"""Describes whatever a path holds."""

from pathlib import Path

from gq_dist.api.runs import verify_run
from gq_dist.cli.corpus_summary import of_corpus, own_corpus
from gq_dist.cli.run_summary import of_run
from gq_dist.corpus.reader import is_corpus, open_corpus
from gq_dist.errors import InputError
from gq_dist.learn.model import KIND, Model
from gq_dist.runtime.output import output_kind


def of_path(path: Path, everything: bool = False, verify: bool = False) -> str:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if is_corpus(path):
        corpus = open_corpus(path)
        if verify:
            corpus.verify()
        summary = of_corpus(corpus, path, everything)
    elif path.is_dir() and output_kind(path) == KIND:
        if verify:
            verify_run(path)
            if (own := own_corpus(path)) is not None:
                own.verify()
        summary = of_run(Model.load(path), path, everything)
    else:
        raise InputError(f"{path} is neither a corpus nor a run.")
    return summary + "\n\nAll checksums match." * verify
