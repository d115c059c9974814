"""The manual's pages, and the code in them."""

from markdown_it import MarkdownIt
from project import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "config/README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def tokens(page):
    """Blocks, each followed by the inline pieces in it."""
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fenced(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def code_lines(page):
    """The lines of code blocks, with those that a backslash continues joined."""
    blocks = (t.content for t in tokens(page) if t.type in ("code_block", "fence"))
    return [line.strip() for text in blocks for line in text.replace("\\\n", " ").splitlines()]


def inline_code(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]
