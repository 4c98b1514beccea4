"""Our page, in a real browser during a real fit."""

import os

from tests.cli.commands import started
from tests.cluster.jobs import FIT, PATIENCE, allow, braked, model_of, release, shipped

COLUMN = "Bokeh.documents[0].get_model_by_name('{}').data.{}"
LLOYD_STEPS = (
    f"window.Bokeh?.documents[0] ? {COLUMN.format('steps', 'stage')}"
    ".filter(stage => stage.startsWith('Lloyd')).length : 0"
)


def test_the_curve_grows_while_the_fit_runs(local, page):
    errors, hosts = [], set()
    page.on("pageerror", errors.append)
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    command = f"fit {local}/corpus.zarr {FIT} -o run --cluster {shipped('local', workers=2)}"
    with started(command, **braked(0)) as driver:
        link = next(line.split()[1] for line in driver.stderr if line.startswith("Dashboard: "))
        page.goto(link)
        page.get_by_text("Code graphs of the largest regions").wait_for()
        assert page.evaluate(LLOYD_STEPS) == 0

        for steps in 2, 5:
            allow(steps)
            page.wait_for_function(f"({LLOYD_STEPS}) == {steps}")
        distortions = page.evaluate(f"Array.from({COLUMN.format('steps', 'distortion')})")
        assert distortions[-1] <= distortions[-2]
        assert page.evaluate(f"{COLUMN.format('steps', 'changed')}.at(-1)") > 0
        assert sum(page.evaluate(f"Array.from({COLUMN.format('sizes', 'size')})")) == 3000
        for words in "graphs/s", "at most 0:", "Lloyd: step 6":
            page.get_by_text(words).wait_for()
        assert page.locator("svg").get_by_text("graphs").count() >= 9
        page.screenshot(path=os.environ.get("GQ_TEST_SCREENSHOT", "dashboard.png"))

        page.get_by_role("link", name="Status").click()
        page.wait_for_function(
            "window.Bokeh?.documents[0] && [...Bokeh.documents[0].all_models]"
            ".some(model => Array.from(model.data?.name ?? []).includes('Iteration'))"
        )
        page.get_by_role("link", name="Codebook").wait_for()
        release()
        assert driver.wait(PATIENCE) == 0
    assert (errors, hosts) == ([], {link.split("/")[2]})
    assert model_of("run") == model_of(local / "run")
