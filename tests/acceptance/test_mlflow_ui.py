"""`paretolab ui`, in a browser."""

import os
import signal
import socket

from project import listening, wait_for


def test_printed_link_opens_the_studys_runs_in_mlflow(finished, browser):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "Choose another" in finished.paretolab("ui", "--port", port, status=2).stderr

    with finished.start(finished.paretolab_command("ui", "--port", port)) as server:
        try:
            link = next(line.split()[1] for line in server.stdout if line.startswith("  toy: "))
            assert f'href="{link}"' in (finished.folder / "results/toy/mlflow.html").read_text()
            assert link.startswith(f"http://127.0.0.1:{port}/")
            wait_for(lambda: listening(port), server)
            page = browser.new_page(viewport={"width": 1800, "height": 1000})
            page.set_default_timeout(120_000)
            page.goto(link)
            page.get_by_text("4 matching runs").wait_for()
            page.get_by_role("link", name="walk/seed-1").click()
            page.get_by_text("learning_rate").wait_for()
            text = page.inner_text("body")
        finally:
            os.killpg(server.pid, signal.SIGTERM)
    for shown in ("Finished", "ope/guess/value", "mean (", "The walk is"):
        assert shown in text
