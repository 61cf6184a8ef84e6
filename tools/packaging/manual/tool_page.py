"""tool_page.py VERSION BUSCTL busctl.md PAGE

Write shmbusctl(1) from what the tool says under --help, and the manual's table of exit statuses.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import roff

NAME = "shmbusctl"
# Wide enough that argp wraps nothing, and starts each option's meaning on the option's own line.
LAYOUT = "rmargin=4000,opt-doc-col=80,no-dup-args-note"
USAGE = re.compile(rf"^(?:Usage:|  or: ) {NAME} (.*)", re.MULTILINE)
OPTION = re.compile(r"^ +(-.*?) {2,}(\S.*)", re.MULTILINE)
COMMAND = re.compile(r"^  ([a-z-]+) {2,}(\S.*)", re.MULTILINE)
EXIT_STATUS = re.compile(r"^\| (\d+) \| (.*) \|$", re.MULTILINE)


@dataclass
class Help:
    usages: list[str]
    paragraphs: list[str]
    options: list[tuple[str, str]]
    commands: list[tuple[str, str]]


def read_help(busctl: str, *command: str) -> Help:
    text = subprocess.check_output(
        [NAME, *command, "--help"],
        executable=busctl,
        env=os.environ | {"ARGP_HELP_FMT": LAYOUT, "LC_ALL": "C"},
        encoding="utf-8",
    )
    text = re.sub(r"\bbusctl\b", NAME, text)
    paragraphs = [line for line in text.splitlines() if re.match(r"(?!Usage:)\S.*[^:]$", line)]
    return Help(USAGE.findall(text), paragraphs, OPTION.findall(text), COMMAND.findall(text))


def usages(help_text: Help) -> str:
    return "".join(roff.synopsis(f"{NAME} ", usage.split()) for usage in help_text.usages)


def describe_command(name: str, purpose: str, own: Help, general: Help) -> str:
    options = [option for option in own.options if option not in general.options]
    return (
        roff.subsection(f"{name}: {purpose}")
        + usages(own)
        + "".join(map(roff.paragraph, own.paragraphs))
        + "".join(roff.item(*option) for option in options)
    )


def main() -> None:
    version, busctl, manual, output = sys.argv[1:]
    general = read_help(busctl)
    summary = general.paragraphs[0].rstrip(".")
    text = roff.opening([NAME], 1, version, summary[0].lower() + summary[1:])
    text += roff.section("SYNOPSIS") + usages(general)
    text += roff.section("DESCRIPTION") + "".join(map(roff.paragraph, general.paragraphs))
    text += roff.paragraph(
        "The file `doc/shmbus/docs/busctl.md`, which is installed with this page, has the output"
        " formats and examples."
    )
    text += roff.section("OPTIONS") + "".join(roff.item(*option) for option in general.options)
    text += roff.section("COMMANDS")
    for name, purpose in general.commands:
        text += describe_command(name, purpose, read_help(busctl, name), general)
    statuses = EXIT_STATUS.findall(Path(manual).read_text(encoding="utf-8"))
    text += roff.section("EXIT STATUS") + "".join(roff.item(*status) for status in statuses)
    text += roff.see_also([("flock", 1), ("shmbus", 3)])
    Path(output).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
