import pytest

import samesplit as ss
from samesplit.tasks import TASKS
from tests.stubs import Broken, Reader, numbered_corpus

MARKUP = "<img src=x onerror=alert(1)></script>$\\x$"


def show(page, html, folder):
    (folder / "report.html").write_text(html, "utf-8")
    page.goto((folder / "report.html").as_uri())


@pytest.mark.parametrize("task", TASKS)
def test_each_tasks_report_opens_filters_and_fits_a_phone(task, page, tmp_path):
    result = ss.compare(f"sample-{task}", progress=False)
    page.set_viewport_size({"width": 380, "height": 800})
    show(page, result.to_html(), tmp_path)
    assert page.inner_text("h1").startswith(f"{result.best} is best")
    assert page.locator("figure svg").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.select_option("#wrong", label=result.best)
    assert page.locator("#examples article:visible").count() == len(result.errors())
    page.fill("#search", "no such words")
    assert page.inner_text("#shown") == "0 shown"


def test_markup_in_texts_labels_and_names_stays_text(page, tmp_path):
    corpus = numbered_corpus(labels=(MARKUP, "<b>bold</b>"))
    models = {MARKUP: Reader(0.1), "svm": "svm", "<i>": Broken(), "_other": Reader(0.1, 1)}
    result = ss.compare(corpus, models, progress=False)
    result.learning_curve([0.5, 1.0])
    show(page, result.to_html(), tmp_path)
    assert page.locator("main img, main b, main i").count() == 0
    for part in ("#results", "#classes", "#examples", "#plots"):
        assert MARKUP in page.text_content(part)


def test_in_a_notebook_the_report_leaves_the_page_alone(page, tmp_path):
    result = ss.compare(numbered_corpus(), [Reader(0.1)], progress=False)
    show(page, f"<h1>Notebook</h1>{result._repr_html_()}", tmp_path)
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"
    assert "Reader's accuracy" in page.frame_locator("iframe").locator("h1").inner_text()
