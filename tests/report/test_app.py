import contextlib
import socket
import subprocess
import sys
import time

import psutil
from playwright.sync_api import expect

import samesplit as ss

MARKUP = "<img src=x onerror=alert(1)> **bold** ![x](y)"


@contextlib.contextmanager
def serving(*sources):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "samesplit", "app", *sources, "--port", str(port)]
    with subprocess.Popen(command) as server:
        try:
            while not (sockets := psutil.Process(server.pid).net_connections("tcp")):
                assert server.poll() is None
                time.sleep(0.1)
            assert {entry.laddr.ip for entry in sockets} == {"127.0.0.1"}
            time.sleep(1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_ask_a_question_and_read_the_answer(page):
    with serving() as address:
        page.goto(address)
        page.get_by_text("qa", exact=True).click()
        page.get_by_label("Question").fill("When did the mill close?")
        page.get_by_label("Context").fill("The mill closed in 1962. Its wheel still turns.")
        page.get_by_role("button", name="Run").click()
        expect(page.locator("mark").first).to_contain_text("1962", timeout=120_000)
        page.goto("about:blank")


def test_a_stored_models_labels_and_the_users_text_stay_text(page, tmp_path):
    model = ss.baselines.SVMClassifier().fit(["red fox", "green tea"] * 5, [MARKUP, "tea"] * 5)
    ss.save(model, tmp_path / "mine.samesplit")
    with serving(tmp_path) as address:
        page.goto(address)
        page.get_by_label("Text", exact=True).fill(f"red fox {MARKUP}")
        page.get_by_role("button", name="Run").click()
        card = page.get_by_test_id("stHtml")
        expect(card).to_contain_text(f"red fox {MARKUP}", timeout=120_000)
        expect(card.locator("b")).to_have_text(MARKUP)
        assert card.locator("img").count() == 0
        page.goto("about:blank")
