"""library_pages.py VERSION FOLDER shmbus.h HEADER...

Write a man page for each header, and for each function a page that leads to its header's. A header
stays in one piece because its comments build on each other.
"""

import re
import sys
import textwrap
from pathlib import Path

import roff
from header import Block, Header, comment_text, read_header

# A term, two spaces or more, and its meaning, which may go on in indented lines.
TABLE_ROW = re.compile(r"^ {0,2}(\S+) {2,}(\S.*(?:\n {3,}.*)*)", re.MULTILINE)
MEMBER_COMMENT = re.compile(r"^(\t+)/\*(.*?)\*/", re.MULTILINE | re.DOTALL)
# What fits an 80-column terminal inside the page's margins.
CODE_WIDTH = 66


def describe(comment: str) -> str:
    text = ""
    for paragraph in comment.split("\n\n"):
        before, *cells = TABLE_ROW.split(paragraph)
        text += roff.paragraph(before) if before else ""
        for term, meaning, after in zip(cells[0::3], cells[1::3], cells[2::3]):
            text += roff.item(term, meaning)
            text += roff.paragraph(after) if after.strip() else ""
    return text


def rewrap(comment: re.Match[str]) -> str:
    indent = comment[1].expandtabs(4)
    lines = textwrap.wrap(
        comment_text(comment[2]),
        CODE_WIDTH,
        initial_indent=f"{indent}/* ",
        subsequent_indent=f"{indent} * ",
        break_on_hyphens=False,
    )
    return "\n".join(lines) + " */"


def describe_functions(block: Block) -> str:
    title = ", ".join(f"{function.name}()" for function in block.functions)
    prototypes = [
        roff.synopsis(function.result_and_name, re.split(r"(?<=,) ", function.parameters))
        for function in block.functions
    ]
    return roff.subsection(title) + "".join(prototypes) + describe(block.comment)


def describe_definition(block: Block) -> str:
    code = MEMBER_COMMENT.sub(rewrap, block.code).expandtabs(4)
    meaning = f".RS 4\n{describe(block.comment)}.RE\n" if block.comment else ""
    return roff.code(code.splitlines()) + meaning


def summary(header: Header) -> str:
    """The first clause of the header's comment."""
    clause = re.split(r"[.:;]\s", " ".join(header.comment.removeprefix("shmbus: ").split()))[0]
    return clause[0].lower() + clause[1:]


def page(name: str, version: str, include: str, header: Header) -> str:
    package = "shmbus-sqlite" if name == "shmbus-sqlite" else "shmbus"
    text = roff.opening([name] + [f.name for f in header.functions], 3, version, summary(header))
    text += roff.section("SYNOPSIS")
    text += roff.code(
        [f"#include <{include}>", "", f"cc ... $(pkg-config --cflags --libs {package})"]
    )
    text += roff.section("DESCRIPTION") + describe(header.comment)
    for title, parts in (
        ("FUNCTIONS", [describe_functions(b) for b in header.blocks if b.functions]),
        ("TYPES AND CONSTANTS", [describe_definition(b) for b in header.blocks if not b.functions]),
    ):
        text += roff.section(title) + "".join(parts) if parts else ""
    return text


def main() -> None:
    version = sys.argv[1]
    folder, overview, *topics = map(Path, sys.argv[2:])
    folder.mkdir()
    pages = {"shmbus": page("shmbus", version, overview.name, read_header(overview))}
    pages["shmbus"] += roff.see_also(
        [("shmbusctl", 1)] + [(f"shmbus-{topic.stem}", 3) for topic in topics]
    )
    for topic in topics:
        name, header = f"shmbus-{topic.stem}", read_header(topic)
        pages[name] = page(name, version, f"shmbus/{topic.name}", header)
        pages[name] += roff.see_also([("shmbus", 3)])
        pages |= {function.name: f".so man3/{name}.3\n" for function in header.functions}
    for name, text in pages.items():
        (folder / f"{name}.3").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
