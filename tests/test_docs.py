import re
import subprocess
import sys

import pytest

from generated_docs import DOCS, PAGES


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_generated_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run python tests/generated_docs.py"


def test_the_api_example_prints_what_its_page_says(stocked_home):
    page = (DOCS / "python-api.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL).groups()
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == printed


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    readme = DOCS.parent / "README.md"
    for page in (readme, DOCS.parent / "CHANGELOG.md", *DOCS.glob("*.md")):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"
    assert not [
        page.name
        for page in DOCS.glob("*.md")
        if f"docs/{page.name}" not in readme.read_text(encoding="utf-8")
    ]
