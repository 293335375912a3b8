import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import regtool
from regtool.config import parse_config
from regtool.report.equivalents import equivalents
from tests.data.test_image_folders import picture
from tests.helpers import MOONS, QUICK, cli, noise, train_on, write_config, write_table

HOSTILE = "<script>alert(1)</script>[bold]$\\frac$|*x*[a](b)\x1b[31m"


def hostile_run():
    y = np.where(noise(300) > 0, HOSTILE, "_" + "w" * 150)
    write_table("t.csv", **{HOSTILE: (noise(300) > 0) + noise(300, 1) / 99, "$b$": noise(300, 2), "y": y})
    return regtool.train({"name": HOSTILE, "data": {"path": "t.csv", "target": "y"}, **QUICK}).path


PAGES = {
    "hostile": (hostile_run, ["target_leak", "alert(1)", "What the model predicts", "Confusion matrix"]),
    "images": (
        lambda: (
            regtool.train(
                MOONS, set={"kind": "glyphs", "rotate": 10, "examples": True, "lambda": 1, "patience": 3}
            ).path
        ),
        ["The worst dev examples", "Augmented samples", "By class on dev", "PyTorch", "Gradients by layer"],
    ),
    "regression": (lambda: regtool.train(MOONS, set={"kind": "curve", "epochs": 1}).path, ["Predicted against actual"]),
    "diverged": (lambda: regtool.train(MOONS, set={"optimizer": "sgd", "lambda": 1e20}).path, ["diverged"]),
    "sweep": (lambda: Path(regtool.sweep("lambda", MOONS, jobs=1)["dir"]), ["Best lambda", "95% intervals"]),
}


@pytest.mark.skipif(not (shutil.which("chromium") or shutil.which("chromium-browser")), reason="no Chromium")
@pytest.mark.parametrize("kind", PAGES)
def test_the_page_is_offline_quiet_and_fits_a_phone(kind):
    from playwright.sync_api import sync_playwright

    make, parts = PAGES[kind]
    path, events = (make() / "report.html").absolute(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
        )
        page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(str(happened)))
        page.on("request", lambda request: events.append(request.url))
        page.goto(path.as_uri())
        assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("document.scripts.length == 0 && [...document.images].every(i => i.naturalWidth)")
        assert all(part in page.text_content("body") for part in parts)
    assert path.stat().st_size < 2_000_000


def test_users_text_stays_text_in_markdown_figures_and_the_terminal():
    run = hostile_run()
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse((run / "report.md").read_text(encoding="utf-8"))
    kinds = {inner.type for token in tokens for inner in token.children or [token]}
    assert not kinds & {"html_inline", "html_block", "link_open", "em_open"}
    assert "$b$" in (run / "figures/regions.svg").read_text(encoding="utf-8")
    shown = cli("train", run, "--no-html")
    assert "[bold]" in shown.stdout
    assert "\x1b" not in shown.output


@pytest.mark.parametrize("changes", [["kind=curve"], ["human_error=1%", "folds=3"], ["order_by=1", "rows=3000"]])
def test_the_terminal_keeps_to_80_columns_but_for_commands(changes):
    shown = cli(
        "train", write_config(), "--no-html", *(word for change in changes for word in ("--set", change))
    ).output
    assert max(len(line) for line in shown.splitlines() if not line.strip().startswith("regtool")) <= 80
    assert re.search(r"│.*●", shown)


def test_checks_that_undermine_the_verdict_come_before_it():
    run = hostile_run()
    headline = regtool.load_run(run).report.headline[:30]
    for text in (
        cli("diagnose", run).stdout,
        *((run / name).read_text("utf-8") for name in ("report.md", "report.html")),
    ):
        assert text.index("target_leak") < text.index(headline) < text.index("small_dev")


def test_a_page_is_renewed_with_its_verdict():
    run = regtool.train(MOONS, set={"rows": 3000, "hidden": []})
    cli("diagnose", run.path, "--human-error", "0", "--json")
    assert "<h1>High bias" in (run.path / "report.html").read_text(encoding="utf-8")


def test_lambda_in_other_libraries():
    config = parse_config(MOONS, {"lambda": 0.7, "batch_size": 50, "keep_prob": 0.8})
    assert list(equivalents(config, m=1000, classes=2)) == [
        ("lambda 0.7", "alpha=0.035", "L2(0.00035)", "weight_decay=0.0007"),
        ("keep_prob 0.8", "none", "Dropout(0.2)", "Dropout(p=0.2)"),
    ]


def test_penalties_for_keras_and_pytorch_repeat_our_weights_in_regression():
    """Their cost is mean((ŷ − y)²) + L2·Σw², which is least at a w that can be written down."""
    a = noise(200)
    path = write_table("t.csv", a=a, y=a + noise(200, 1))
    exact = {"hidden": [], "lambda": 100, "optimizer": "sgd", "learning_rate": 0.3, "epochs": 99, "batch_size": "full"}
    run = train_on(path, dev_path=path, **exact)
    _, _, keras, torch = next(equivalents(run.config, m=200, classes=0))
    l2, decay = float(keras[3:-1]), float(torch.partition("=")[2])
    with np.load(run.path / "model.npz") as saved:
        assert saved["W1"].item() == pytest.approx(np.corrcoef(a, a + noise(200, 1))[0, 1] / (1 + l2), rel=1e-4)
    assert decay == 2 * l2


def test_pytorchs_loss_for_two_classes_has_no_label_smoothing():
    config = parse_config(MOONS, {"label_smoothing": 0.1})
    assert [list(equivalents(config, 100, classes))[1][3] for classes in (2, 3)] == [
        "y = 0.9 * y + 0.05",
        "label_smoothing=0.1",
    ]


def files_text(run):
    return "".join(path.read_bytes().decode("latin-1") for path in run.path.glob("report.*"))


@pytest.mark.parametrize("examples", [False, True])
def test_raw_rows_and_pictures_stay_out_unless_asked_for(examples):
    changes = {"examples": True} if examples else {}
    table = {
        "data": {
            "path": write_table("t.csv", salary=noise(99).round(2) + 7001, b=noise(99, 1), y=noise(99, 2) > 0),
            "target": "y",
        }
    }
    text = files_text(run := regtool.train(table | QUICK, set=changes))
    assert re.search(
        r"<th>row.\d+</th><td>(True|False)</td><td>(True|False)</td>",
        (run.path / "report.html").read_text(encoding="utf-8"),
    )
    assert (bool(re.search(r"<td>\d{4}\.\d", text)), "under the training rows" in text) == (examples, examples)
    with np.load(run.path / "exhibits.npz") as kept:
        assert ("worst_cells" in kept) == examples
    for number in range(30):
        picture(f"p/{number % 3}/secret{number}.png", number)
    text = files_text(regtool.train({"data": {"path": "p"}, **QUICK}, set={"rotate": 9, **changes}))
    assert ("data:image/png" in text, "secret" in text) == (examples, examples)
