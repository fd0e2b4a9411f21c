"""Links and anchors in the docs resolve, and so do the pages that the source and its messages name."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SOURCE = ("app", "benchmarks", "examples", "migrations", "opsuite", "opwatch", "scripts", "tests", "workers", ".ci")


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = [tokens(page)[n + 1] for n, token in enumerate(tokens(page)) if token.type == "heading_open"]
    texts = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def local_links(page):
    parts = (part for token in tokens(page) for part in token.children or ())
    targets = (part.attrGet("href") or part.attrGet("src") for part in parts)
    return [unquote(target) for target in targets if target and not urlsplit(target).scheme]


def resolves(link, origin):
    path, _, anchor = link.partition("#")
    target = (origin.parent / path).resolve() if path else origin
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_resolve():
    links = [(page, link) for page in PAGES for link in local_links(page)]
    assert links
    assert [f"{page.relative_to(ROOT)}: {link}" for page, link in links if not resolves(link, page)] == []


def test_pages_that_the_source_names_exist():
    files = [file for folder in SOURCE for file in (ROOT / folder).rglob("*") if "__pycache__" not in file.parts]
    files += [ROOT / name for name in ("Makefile", "Dockerfile", "docker-compose.yml", "pyproject.toml")]
    texts = {file: file.read_text("utf-8", "replace") for file in files if file.is_file()}
    pattern = r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?"
    named = [(file, link) for file, text in texts.items() for link in re.findall(pattern, text)]
    assert named
    readme = ROOT / "README.md"
    assert [f"{file.relative_to(ROOT)}: {link}" for file, link in named if not resolves(link, readme)] == []


def test_the_readme_lists_every_page_for_users():
    listed = {ROOT / link for link in local_links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - listed == set()
