"""Pages as a browser shows them."""

import os
import shutil
import subprocess
import tempfile
from html.parser import HTMLParser

from bench.sides import BUILD

SCREENSHOTS = BUILD / "screenshots"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def text(self):
        return " ".join(" ".join(self.texts).split())


def open_in_chromium(address, name):
    """The page after its scripts have run. It leaves a picture in build/screenshots."""
    program = shutil.which("chromium")
    assert program, "this test needs chromium on the PATH"
    SCREENSHOTS.mkdir(exist_ok=True)
    options = ["--headless", "--disable-gpu", "--window-size=1400,1100", *QUIET]
    options += ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        outputs = [f"--user-data-dir={profile}", f"--screenshot={SCREENSHOTS / name}.png", "--dump-dom"]
        result = subprocess.run([program, *options, *outputs, address], capture_output=True, text=True, check=True)
    return Page(result.stdout)
