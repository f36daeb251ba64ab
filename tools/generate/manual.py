#!/usr/bin/env python3
"""Rewrites the parts of the manual that list what the program can print.

usage: manual.py FTALLY PAGE...

Such a part lies between the lines "<!-- generated: NAME -->" and "<!-- end -->". NAME is a table,
for its keys and values, or "metrics". Like the man pages, the parts are made from --help, which
the program prints from its declarations. Keys, and metrics that are not gated, are only named here.
"""
import re
import subprocess
import sys
from pathlib import Path

PART = re.compile(r"^(<!-- generated: (\S+) -->\n).*?^(<!-- end -->)$", re.M | re.S)
METRIC = re.compile(r"  (?P<name>\S+) +(?P<unit>\S+) +(?P<text>.*?)(?: \((?P<gated>gated, )?floor (?P<floor>.*)\))?")


def help_section(program: str, command: str, title: str) -> tuple[str, str]:
    """The rest of the heading that starts with TITLE, and the indented lines under it."""
    text = subprocess.run([program, command, "--help"], capture_output=True, text=True, check=True).stdout
    found = re.search(rf"^{title}(.*)\n((?:  .*\n)+)", text, re.M)
    if not found:
        sys.exit(f"'{command} --help' has no section {title}")
    return found[1], found[2]


def markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in [headings, *rows]]
    return lines[0] + "|---" * len(headings) + "|\n" + "".join(lines[1:])


def prose(text: str) -> str:
    """A help text on one line, with commands, options and names such as wait_ns marked as code."""
    return re.sub(r"'(ftally [^']+)'|(--[a-z-]+|\b\w+_\w+)", lambda found: f"`{found[1] or found[2]}`",
                  " ".join(text.split()))


def code_list(names: list[str]) -> str:
    *others, last = [f"`{name}`" for name in names]
    return f"{', '.join(others)} and {last}" if others else last


def described(program: str, table: str, title: str) -> tuple[str, dict[str, str]]:
    """The default list of a table's keys or values, and the help text of each."""
    heading, lines = help_section(program, table, title)
    default = heading.removeprefix(" (default: ").removesuffix("):").replace(" ", "")
    return default, dict(re.findall(r"^  (\S+)(.*\n(?:   .*\n)*)", lines, re.M))


def columns(program: str, table: str) -> str:
    default_keys, keys = described(program, table, "Keys")
    default_values, values = described(program, table, "Values")
    return "\n".join([f"The keys are {code_list(list(keys))}.",
                      f"The default is `--by {default_keys} --values {default_values}`.\n",
                      markdown_table(["Value", "Meaning"],
                                     [[f"`{name}`", prose(text)] for name, text in values.items()])])


def metrics(program: str) -> str:
    rows, only_shown = [], []
    for line in help_section(program, "metrics", "Metrics")[1].splitlines():
        found = METRIC.fullmatch(line)
        if not found:
            sys.exit(f"'metrics --help' has a line of an unknown form: {line}")
        if found["gated"]:
            rows.append([f"`{found['name']}`", prose(found["text"]), found["unit"], found["floor"]])
        else:
            only_shown.append(found["name"])
    table = markdown_table(["Metric", "Meaning", "Unit", "Floor"], rows)
    return f"{table}\nThe others are {code_list(only_shown)}.\n"


def refreshed(program: str, page: str) -> str:
    def part(found: re.Match[str]) -> str:
        body = metrics(program) if found[2] == "metrics" else columns(program, found[2])
        return f"{found[1]}\n{body}\n{found[3]}"

    return PART.sub(part, page)


def main() -> None:
    program, *pages = sys.argv[1:]
    for page in map(Path, pages):
        old = page.read_text(encoding="utf-8")
        new = refreshed(program, old)
        if new != old:
            page.write_text(new, encoding="utf-8")


if __name__ == "__main__":
    main()
