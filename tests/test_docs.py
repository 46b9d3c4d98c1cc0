"""Runs the examples of every page: its blocks in order, in one namespace and one empty folder.

A block with title="path" is written to that file. One with requires="module" runs only where that
is installed, and one with tested="tests/file" is run by that test instead.
"""

import importlib.util
import os
import re
import sys
from pathlib import Path

import pytest

from processes import need, python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    pattern = r"^```(\w+)([^\n]*)\n(.*?)^```$"
    for language, info, code in re.findall(pattern, page.read_text("utf-8"), re.M | re.S):
        yield language, dict(re.findall(r'(\w+)="([^"]*)"', info)), code


def statement(language, options, code):
    """Python that does what a reader would do with a block."""
    if "title" in options:
        path = f"__import__('pathlib').Path({options['title']!r})"
        make_folder = f"{path}.parent.mkdir(parents=True, exist_ok=True)"
        return f"{make_folder}; {path}.write_text({code!r}, 'utf-8')"
    if language == "sh":
        shell = f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        return f"{shell}; __import__('importlib').invalidate_caches()"
    return code if language == "python" else ""


def is_runnable(options):
    if "tested" in options:
        assert (ROOT / options["tested"]).is_file()
        return False
    return "requires" not in options or importlib.util.find_spec(options["requires"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    runnable = [block for block in blocks(page) if is_runnable(block[1])]
    if any(language == "sh" and "title" not in options for language, options, _ in runnable):
        need("bash")
    (tmp_path / "_page.py").write_text("\n".join(statement(*each) for each in runnable), "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    python("_page.py", cwd=tmp_path, env={"PATH": path, "CHECKOUT": ROOT})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{path}#{anchor}"
