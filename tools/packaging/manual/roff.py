"""Pieces of a man page. Each function takes plain text and returns whole lines of roff."""

import re

ESCAPES = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "~": r"\(ti", "^": r"\(ha"}
)
# Functions, constants, errors, variables and long options.
LITERAL = re.compile(r"(\bshmbus_\w+|\$?\bSHMBUS\w*|(?<!\w)-E[A-Z]{2,}|--[a-z][a-z-]*)")
QUOTED_NAME = re.compile(r"`([^`]+)`")


def escape(text: str) -> str:
    return text.translate(ESCAPES)


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fR"


def prose(text: str) -> str:
    """One line, with literals in bold and `names` in italics."""
    line = ""
    for place, part in enumerate(QUOTED_NAME.split(" ".join(text.split()))):
        if place % 2:
            line += rf"\fI{escape(part)}\fR"
        else:
            pieces = enumerate(LITERAL.split(part))
            line += "".join(bold(piece) if n % 2 else escape(piece) for n, piece in pieces)
    # \& keeps a leading full stop from starting a request.
    return rf"\&{line}" + "\n"


def opening(names: list[str], number: int, version: str, summary: str) -> str:
    """The title and the NAME section. The first name is the page's own."""
    return (
        # Hyphens and padding would garble identifiers. The macros restore them from HY and AD.
        ".nr HY 0\n.ds AD l\n"
        f'.TH {escape(names[0].upper())} {number} "" "shmbus {version}" "shmbus manual"\n'
        ".nh\n.ad l\n"
        f".SH NAME\n{', '.join(names)} \\- {escape(summary)}\n"
    )


def section(title: str) -> str:
    return f".SH {escape(title)}\n"


def subsection(title: str) -> str:
    return f".SS {escape(title)}\n"


def paragraph(text: str) -> str:
    return f".PP\n{prose(text)}"


def item(term: str, text: str) -> str:
    return f".TP\n{bold(term)}\n{prose(text)}"


def synopsis(start: str, parts: list[str]) -> str:
    """A line that wraps only between its parts, and is indented from then on."""
    rest = " ".join(escape(part).replace(" ", "\\ ") for part in parts)
    return f".PP\n.in +4n\n.ti -4n\n{bold(start)}\\:{rest}\n.in\n"


def code(lines: list[str]) -> str:
    return ".PP\n.EX\n" + "".join(rf"\&{escape(line)}" + "\n" for line in lines) + ".EE\n"


def see_also(pages: list[tuple[str, int]]) -> str:
    references = ",\n".join(f"{bold(name)}({number})" for name, number in pages)
    return f"{section('SEE ALSO')}{references}\n"
