"""A real `irlab lab`, and a real browser that looks at it."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time

import nbformat

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
]
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


class Lab:
    def __init__(self, home, browser, python):
        self.home, self.folder, self.browser, self.python = home, home / "my lessons", browser, python
        self.problems = []

    def start(self, *flags):
        private = {f"JUPYTER_{kind}_DIR": str(self.home / kind.lower()) for kind in ("CONFIG", "DATA", "RUNTIME")}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        command = [self.python, "-m", "irlab", "lab", self.folder, "--no-browser", f"--port={port}", *flags]
        log = self.home / "log"
        with log.open("w") as stream:
            self.process = subprocess.Popen(
                [*command, "--LabApp.expose_app_in_browser=True"],
                cwd=self.home,
                env=os.environ | private,
                stdout=stream,
                stderr=stream,
            )
        deadline = time.monotonic() + 90
        while "is running at" not in log.read_text():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        self.server = json.loads((self.home / f"runtime/jpserver-{self.process.pid}.json").read_text())

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def restart(self, *flags):
        for context in self.browser.contexts:
            context.close()
        self.stop()
        self.start(*flags)

    def open(self, path="", width=1400, height=1200):
        """With no path, whatever a newcomer is shown first."""
        page = self.browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        local = (self.server["url"], "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(local) or self.problems.append(request.url))
        page.goto(f"{self.server['url']}{path and f'lab/tree/{path}'}?token={self.server['token']}{path and '&reset'}")
        page.wait_for_function(f"{KERNEL}?.status === 'idle'")
        return page

    def open_cells(self, name, *sources, **window):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), self.folder / name)
        return run_all(self.open(name, **window))


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    page.wait_for_function(f"{KERNEL}.status === 'idle'")
    page.wait_for_selector(".irlab[data-painted]")
    return page


def in_kernel(page, expression):
    """Its value, as text. The answer also comes after all that the page has sent before."""
    request = f"{KERNEL}.requestExecute({{code: '', silent: true, user_expressions: {{it: expression}}}})"
    return page.evaluate(
        f"async (expression) => (await {request}.done).content.user_expressions.it.data['text/plain']", expression
    )


def drag(page, handle, seconds):
    """To and fro, as fast as the browser takes it."""
    handle.hover()
    box, end = handle.bounding_box(), time.monotonic() + seconds
    page.mouse.down()
    while time.monotonic() < end:
        for shift in -80, 80:
            page.mouse.move(box["x"] + shift, box["y"] + 5, steps=20)
    page.mouse.up()


def save(page):
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")


def set_theme(page, name):
    page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", f"JupyterLab {name}")
    page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {name}']", state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")


def close(page):
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.close()


@contextlib.contextmanager
def running_lab(home, chromium, python=sys.executable):
    from playwright.sync_api import sync_playwright

    settings = home / "config/lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # keeps cells that are out of sight in the page
    with sync_playwright() as playwright:
        lab = Lab(home, playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS), python)
        try:
            lab.start()
            yield lab
        finally:
            lab.stop()
