"""Follows a page of the manual in the current folder: `python -m tests.manual.reader PAGE`.

Every `sh` and `python` block is run, in order. Comments on the lines before a block change that:

    <!-- not run: WHY -->       it needs a batch system, outside data or too much time
    <!-- given: COMMAND -->     what the page takes its reader to have done
    <!-- file: NAME -->         the block, in any language, is the content of that file
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from gq_dist.cli.main import main

_BLOCK = re.compile(r"^((?:<!-- .* -->\n+)*)```(\w*)\n((?s:.*?))^```$", re.M)
_MARK = re.compile(r"<!-- (not run|given|file): (.+) -->")
_ELSEWHERE = re.compile(r"^(make|pip|sbatch|qsub|python workflows/)\b.*", re.M)
_FOR_A_SHELL = re.compile(r"[|&;<>$*?~`]")


class Block(NamedTuple):
    line: int
    marks: list[tuple[str, str]]
    language: str
    code: str

    @property
    def is_run(self):
        return self.language in ("sh", "python") and not {"not run", "file"} & {*dict(self.marks)}


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(text.count("\n", 0, found.start(3)), _MARK.findall(found[1]), found[2], found[3])
        for found in _BLOCK.finditer(text)
    ]


def shell(script):
    """A script of plain `gq` commands is run in this process, which saves their imports."""
    script = _ELSEWHERE.sub("", script.replace("\\\n", ""))
    lines = [line for each in script.splitlines() if (line := re.sub(r"(^|\s)#.*", "", each))]
    if not all(line.startswith("gq ") and not _FOR_A_SHELL.search(line) for line in lines):
        subprocess.run(["bash", "-xeo", "pipefail", "-c", script], check=True)
        return
    for line in lines:
        print("+", line, flush=True)
        sys.argv = shlex.split(line)
        try:
            main()
        except SystemExit as ending:
            assert not ending.code, f"{line} ended with {ending.code}"


def follow(page):
    names = {"__name__": "__main__"}
    for block in blocks_of(page):
        for mark, value in block.marks:
            if mark == "given":
                shell(value)
            elif mark == "file":
                Path(value).write_text(block.code, encoding="utf-8")
        if block.is_run and block.language == "python":
            exec(compile("\n" * block.line + block.code, page, "exec"), names)
        elif block.is_run:
            shell(block.code)
            for output in re.findall(
                r"^gq (?!.*--dry-run)[^#\n]* -o ([\w./-]+)\s", block.code, re.M
            ):
                assert Path(output).exists(), f"{output} was not written"


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
