import errno

import pytest

from gq_dist.errors import BusyError, DamagedError, GQError, InputError
from gq_dist.runtime import storage
from gq_dist.runtime.output import claim_file, claim_output, output_kind, require_finished
from tests.runtime.faults import room_for
from tests.runtime.processes import run_script, script

OLD = {"kind": "run", "k": 2, "options": {"seed": (0, 1)}}
NEW = OLD | {"k": 3}


def write_run(folder, job, overwrite=False):
    with claim_output(folder, job, overwrite) as output:
        if not output.finished:
            storage.write_json(output.work / "checkpoint.json", job["k"])
            (output.path / "labels").mkdir(exist_ok=True)
            for name in "model", "labels/0", f"only-{job['k']}":
                storage.write_json(output.path / name, job["k"])
            output.finish()


def assert_is_run(folder, job):
    assert require_finished(folder, "run")["k"] == job["k"]
    files = [name for name in listing(folder) if not name.startswith(".gq-")]
    assert files == ["labels", "labels/0", "model", f"only-{job['k']}"]
    assert {storage.read_json(folder / name) for name in files[1:]} == {job["k"]}


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def interrupt(folder, job, overwrite=False):
    with pytest.raises(KeyboardInterrupt), claim_output(folder, job, overwrite) as output:
        (output.work / "step").write_text("5")
        raise KeyboardInterrupt


def test_a_finished_job_is_not_run_again(tmp_path):
    write_run(tmp_path / "run", OLD)
    with claim_output(tmp_path / "run", OLD, False) as output:
        assert (output.finished, output.path) == (True, tmp_path / "run")
    assert_is_run(tmp_path / "run", OLD)
    assert [path.name for path in (tmp_path / "run").glob(".gq-*")] == [".gq-job.json"]


def test_an_interrupted_job_says_so_and_continues(tmp_path):
    interrupt(tmp_path, OLD)
    assert output_kind(tmp_path) == "run"
    with pytest.raises(DamagedError, match="incomplete, run the same command again"):
        require_finished(tmp_path, "run")
    with claim_output(tmp_path, OLD, False) as output:
        assert output.resumed
        assert (output.work / "step").read_text() == "5"


@pytest.mark.parametrize("leave", [write_run, interrupt])
def test_another_job_needs_overwrite(tmp_path, leave):
    leave(tmp_path, OLD)
    before = listing(tmp_path)
    with pytest.raises(InputError, match=r"\(k was 2, now 3\); add --overwrite"):
        write_run(tmp_path, NEW)
    assert listing(tmp_path) == before
    write_run(tmp_path, NEW, overwrite=True)
    assert_is_run(tmp_path, NEW)


def test_the_old_output_lasts_until_its_replacement_is_complete(tmp_path):
    write_run(tmp_path, OLD)
    interrupt(tmp_path, NEW, overwrite=True)
    assert_is_run(tmp_path, OLD)
    with claim_output(tmp_path, NEW, False) as output:
        assert output.resumed


def test_overwrite_starts_afresh(tmp_path):
    interrupt(tmp_path, OLD)
    with claim_output(tmp_path, OLD, True) as output:
        assert (output.resumed, listing(output.work)) == (False, [])


def test_overwrite_spares_the_user_s_files(tmp_path):
    write_run(tmp_path, OLD)
    (tmp_path / "only-3").write_text("mine")
    with pytest.raises(GQError, match="only-3 is in the way"):
        write_run(tmp_path, NEW, overwrite=True)
    (tmp_path / "only-3").rename(tmp_path / "notes")
    write_run(tmp_path, NEW)
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("name", [".", "thesis.tex"])
def test_what_gq_did_not_write_is_never_replaced(tmp_path, name):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match="not a folder that gq wrote"):
        write_run(tmp_path / name, OLD, overwrite=True)
    assert listing(tmp_path) == ["thesis.tex"]


def test_an_output_below_a_file(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write .*file/run"):
        write_run(tmp_path / "file" / "run", OLD)


def test_a_record_cannot_list_files_outside_its_folder(tmp_path):
    write_run(tmp_path / "run", OLD)
    (tmp_path / "mine").touch()
    record = tmp_path / "run" / ".gq-job.json"
    storage.write_json(record, storage.read_json(record) | {"names": ["../mine"]})
    write_run(tmp_path / "run", NEW, overwrite=True)
    assert (tmp_path / "mine").exists()


def test_bad_input_leaves_nothing(tmp_path):
    with pytest.raises(InputError), claim_output(tmp_path / "new" / "run", OLD, False) as output:
        (output.path / "half").touch()
        raise InputError("line 3")
    assert listing(tmp_path) == []


def test_bad_input_spares_earlier_work(tmp_path):
    interrupt(tmp_path, OLD)
    with pytest.raises(InputError), claim_output(tmp_path, OLD, False) as output:
        raise InputError("a mistyped option")
    assert listing(output.work) == ["step"]


def test_a_job_that_wrote_nothing_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), claim_output(tmp_path / "run", OLD, False):
        raise KeyboardInterrupt
    assert listing(tmp_path) == []


def test_a_damaged_record_is_an_error_until_overwritten(tmp_path):
    write_run(tmp_path, OLD)
    record = tmp_path / ".gq-job.json"
    record.write_text(record.read_text().replace('"k": 2', '"k": 3'))
    with pytest.raises(DamagedError, match="checksum"):
        require_finished(tmp_path, "run")
    with pytest.raises(DamagedError, match="checksum; add --overwrite"):
        write_run(tmp_path, OLD)
    write_run(tmp_path, OLD, overwrite=True)
    assert_is_run(tmp_path, OLD)


def test_require_finished_names_what_it_found(tmp_path):
    write_run(tmp_path / "run", OLD)
    for name, message in ("absent", "does not exist"), ("run", "but a run"), (".", "that gq wrote"):
        with pytest.raises(InputError, match=message):
            require_finished(tmp_path / name, "corpus")


def test_a_live_job_is_refused_and_a_dead_one_taken_over(tmp_path):
    source = f"""
        from gq_dist.runtime.output import claim_file, claim_output

        with claim_output("out/run", {OLD}, False) as run, claim_file("out/a.csv", False) as file:
            (run.work / "step").touch()
            file.write_text("half")
            print("claimed", flush=True)
            input()
    """
    out = tmp_path / "out"
    with script(tmp_path, source) as job:
        assert job.stdout.readline() == "claimed\n"
        before = listing(out)
        for overwrite in False, True:
            with pytest.raises(BusyError, match=r"another job is writing .*run"):
                write_run(out / "run", OLD, overwrite)
            with pytest.raises(BusyError), claim_file(out / "a.csv", overwrite):
                pass
        assert listing(out) == before
    with claim_output(out / "run", OLD, False) as output, claim_file(out / "a.csv", False) as file:
        assert (output.resumed, listing(output.work), file.exists()) == (True, ["step"], False)
        file.write_text("whole")
    assert sorted(path.name for path in out.iterdir()) == ["a.csv", "run"]


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_failure_at_any_step_leaves_a_whole_output_or_says_so(
    tmp_path, monkeypatch, fault, replacing
):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)  # it matters only in a power cut
    source = f"""
        import os
        from tests.runtime.faults import fail_at_every_step
        from tests.runtime.test_output import NEW, OLD, write_run

        os.fsync = lambda descriptor: None
        print(fail_at_every_step(
            {fault!r},
            lambda step: {replacing} and write_run(str(step), OLD),
            lambda step: write_run(str(step), NEW, {replacing}),
        ))
    """
    steps = int(run_script(tmp_path, source, OPENBLAS_NUM_THREADS="1"))
    assert steps > 15
    for folder in (tmp_path / str(step) for step in range(steps)):
        try:
            assert_is_run(folder, require_finished(folder, "run"))
        except DamagedError as error:
            assert "incomplete" in str(error)
        except InputError:
            assert not replacing and all(name.startswith(".gq-lock") for name in listing(folder))
        write_run(folder, NEW, replacing)
        assert_is_run(folder, NEW)
        assert not (folder / ".gq-pending").exists()
        assert not list(folder.glob(f"{storage.TEMPORARY_PREFIX}*"))


def test_a_full_disk_names_the_output(tmp_path):
    for claim, file_in in (
        (claim_output(tmp_path / "out", OLD, False), lambda output: output.path / "chunk"),
        (claim_file(tmp_path / "out.csv", False), lambda temporary: temporary),
    ):
        with pytest.raises(OSError) as raised, room_for(1000), claim as claimed:
            file_in(claimed).write_bytes(bytes(2000))
        assert raised.value.errno == errno.EFBIG
        assert raised.value.filename.startswith(str(tmp_path / "out"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_file_with_other_content_needs_overwrite(tmp_path):
    def write(text, overwrite=False):
        with claim_file(tmp_path / "a.csv", overwrite) as temporary:
            assert temporary.suffix == ".csv"
            temporary.write_text(text)
        return (tmp_path / "a.csv").read_text()

    assert write("old") == "old"
    with pytest.raises(InputError, match="add --overwrite"):
        write("new")
    assert write("old") == "old"
    assert write("new", overwrite=True) == "new"
    assert listing(tmp_path) == ["a.csv"]


def test_a_file_does_not_replace_a_folder(tmp_path):
    with pytest.raises(InputError, match="not a regular file"), claim_file(tmp_path, True):
        pass


@pytest.mark.parametrize(("batch_job", "kept"), [("7", True), ("8", False)])
def test_a_requeued_job_does_not_overwrite_its_own_work(tmp_path, monkeypatch, batch_job, kept):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    write_run(tmp_path / "done", OLD, overwrite=True)
    interrupt(tmp_path / "half", OLD, overwrite=True)
    monkeypatch.setenv("SLURM_JOB_ID", batch_job)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    for _ in range(2):
        with claim_output(tmp_path / "half", OLD, True) as half:
            assert bool(listing(half.work)) == kept
    with claim_output(tmp_path / "done", OLD, True) as done:
        assert done.finished == kept
