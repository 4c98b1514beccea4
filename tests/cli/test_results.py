"""search, pick, sweep and the richer tables, through the real command."""

import re
from pathlib import Path
from pkgutil import iter_modules

import typer

import gq_dist
from gq_dist.cli import commands
from gq_dist.cli.main import app
from tests.cli.commands import gq, refused, rows


def test_search_prints_or_writes_what_python_finds():
    shown = gq("search lloyd --molecule CCOC --molecule C( -n 3 --candidates 50")
    assert "Building the index" in shown and "1 record could not be read" in shown
    assert shown.count("\nCCOC ") == 3
    assert "Building" not in gq("search lloyd few.smi -n 3 --candidates 50 -o found.csv")
    found = gq_dist.SearchIndex("lloyd").search("few.smi", 3, candidates=50)
    assert [row[2] for row in rows("found.csv")] == found.ids.ravel().tolist()
    assert "already complete" in gq("search lloyd few.smi -n 3 --candidates 50 -o found.csv")
    refused("search lloyd few.smi -n 4 -o found.csv", 2, "--overwrite")
    refused("search lloyd --like nobody", 2, "'nobody'")


def test_pick_keeps_away_from_what_the_user_has():
    assert "9 diverse graphs" in gq("pick lloyd -n 9 --have few.smi -o new.smi")
    ids = [line.split()[1] for line in Path("new.smi").read_text().splitlines()]
    assert ids == gq_dist.pick("lloyd", 9, have="few.smi").ids.tolist()
    assert "Only 9 could be picked" in gq("pick small -n 10 --from new.smi")
    refused("pick lloyd -n 9 --have few.smi -o few.smi --overwrite", 2, "replace the input")


def test_sweep_writes_a_table_and_a_plot():
    command = "sweep few.smi -k 1,2,6 --repeats 2 --n-init 1 -o ks.csv -o ks.svg"
    assert "not stable" in gq(command)
    assert [row[0] for row in rows("ks.csv")] == ["1", "2", "6"]
    assert "k=6" in Path("ks.svg").read_text()
    assert "already complete" in gq(command)


def test_export_and_encode_add_the_same_columns():
    options = "--with-metadata --runner-up --percentile"
    gq(f"export small {options} -o exported.csv")
    gq(f"encode small few.smi {options} -o encoded.csv")
    table = gq_dist.label_table(
        gq_dist.load("small"), metadata=True, runner_up=True, percentile=True
    )
    expected = [list(map(str, row)) for row in zip(*table.values(), strict=True)]
    assert rows("exported.csv") == rows("encoded.csv") == expected


def test_representatives_need_the_corpus_even_if_it_has_moved():
    gq("fit few.zarr -k 3 -o here")
    Path("few.zarr").rename("moved.zarr")
    refused("export here --representatives 1 -o best.csv", 2, "--corpus")
    gq("export here --representatives 1 --corpus moved.zarr -o best.csv")
    assert [row[1] for row in rows("best.csv")] == ["0", "1", "2"]


def test_no_option_of_a_group_hides_one_of_a_command():
    group = typer.main.get_command(app)
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        flags = [flag for each in command.params for flag in each.opts + each.secondary_opts]
        assert len(flags) == len(set(flags)), name


def test_help_lists_every_command_in_full_and_in_the_order_of_use():
    shown = gq("--help")
    listed = re.findall(r"^  (\w+)  ", shown, re.MULTILINE)
    assert listed[:2] == ["ingest", "fit"] and "...\n" not in shown.split("Options")[1]
    assert sorted(listed) == [found.name for found in iter_modules(commands.__path__)]
    assert "'search'" in gq("serach", 2)


def test_long_metadata_is_cut_in_the_terminal_and_whole_in_a_file():
    Path("long.csv").write_text(f"smiles,id,note\nCCO,{'i' * 90},{'n' * 400}\n")
    shown = gq("pick small -n 1 --from long.csv")
    assert "i" * 90 in shown and "nnn..." in shown and "n" * 90 not in shown
    gq("pick small -n 1 --from long.csv -o picked.csv")
    assert "n" * 400 in rows("picked.csv")[0]
