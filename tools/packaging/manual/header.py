"""Reading a public header, which clang-format has laid out, into its comments and declarations."""

import re
from dataclasses import dataclass
from pathlib import Path

# Include guards, includes and the C++ wrapper.
SCAFFOLDING = re.compile(
    r"^#ifdef __cplusplus\n.*\n#endif\n|^#(ifndef|include|endif|define \w+_H$).*\n", re.MULTILINE
)
# A comment at the margin, if any, and the lines up to a blank one or the next such comment.
BLOCK = re.compile(r"^(?:/\*(?P<comment>(?s:.*?))\*/\n)?(?P<code>(?:(?!/\*).+\n)+)", re.MULTILINE)
INLINE_BODY = re.compile(r"\n\{\n.*?\n\}$", re.MULTILINE | re.DOTALL)
PROTOTYPE = re.compile(r"^(?!typedef)([a-z][\w *]*?\b(shmbus_\w+))(\([^;]*;)", re.MULTILINE)


@dataclass
class Function:
    name: str
    result_and_name: str
    parameters: str


@dataclass
class Block:
    """Declarations that share a comment."""

    comment: str
    code: str
    functions: list[Function]


@dataclass
class Header:
    comment: str
    blocks: list[Block]

    @property
    def functions(self) -> list[Function]:
        return [function for block in self.blocks for function in block.functions]


def comment_text(inside: str) -> str:
    """What is between /* and */, without the column of stars."""
    return re.sub(r"\n[ \t]*\* ?", "\n", inside).strip()


def read_block(comment: str, code: str) -> Block:
    functions = [
        Function(name, start, " ".join(parameters.split()))
        for start, name, parameters in PROTOTYPE.findall(code)
    ]
    return Block(comment_text(comment), code.rstrip(), functions)


def read_header(path: Path) -> Header:
    opening, rest = path.read_text(encoding="utf-8").removeprefix("/*").split("*/\n", 1)
    declarations = INLINE_BODY.sub(";", SCAFFOLDING.sub("", rest))
    return Header(comment_text(opening), [read_block(*b) for b in BLOCK.findall(declarations)])
