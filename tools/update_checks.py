"""Writes the CHECK lines of lit tests from what their RUN lines print now.

Each function's checks go above that function, with patterns in place of the names of values. They
pass by construction, so read them, and keep those that show what the test is about.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTE = "// The checks are written by update_checks.py."

_FILECHECK = re.compile(r"(.*)\|\s*(?:FileCheck|filecheck)\s+(.*)")
_FUNCTION = re.compile(r'\s*(\w+\.func (?:\w+ )?(@[\w$.-]+|@"[^"]*")\()(.*)')
# A value, a place in a file, or what FileCheck would take for a pattern.
_SPECIAL = re.compile(r'%(?P<value>[\w$.-]+)|(?P<place>[^\s"(]*\.mlir"?:\d+:\d+)|\[\[+|\{\{+')
_DEFINITION_GOES_ON = re.compile(r":|(?:, %[\w$.-]+(?::\d+)?)* =")


class Refusal(Exception):
    """Why a file is left as it was."""


def checked_commands(lines):
    """The commands to run, each with the prefix that checks its output, if one does."""
    texts = (match[1].strip() for line in lines if (match := re.search(r"// RUN:(.*)", line)))
    for command in "\n".join(texts).replace("\\\n", " ").splitlines():
        match = _FILECHECK.fullmatch(re.sub(r"^(FileCheck .*)< *(\S+)", r"cat \2 | \1", command))
        if match and "%s" in match[2].split():
            prefixes = re.search(r"-check-prefix(?:es)?[= ](\S+)", match[2])
            if prefixes and "," in prefixes[1]:
                raise Refusal(f"cannot tell which of the prefixes {prefixes[1]} to write")
            yield match[1], prefixes[1] if prefixes else "CHECK"
        elif "%t" in command and not match:  # a later command may read what it writes
            yield command, None


def run(command, path, scratch):
    """The output of a command, with lit's substitutions."""
    values = {"%s": path, "%S": path.parent, "%t": Path(scratch, "t"), "%root": ROOT}
    values["%python"] = sys.executable
    expanded = re.sub("|".join(values), lambda match: shlex.quote(str(values[match[0]])), command)
    folders = [str(Path(sys.executable).parent), str(ROOT / "tools"), os.environ["PATH"]]
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f'not() {{ ! "$@"; }}; {expanded}'],
        env={**os.environ, "PATH": os.pathsep.join(folders), "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Refusal(f"this failed: {command.strip()}\n{done.stderr or done.stdout}".rstrip())
    return done.stdout


def outputs_by_prefix(lines, path):
    outputs = {}
    with tempfile.TemporaryDirectory() as scratch:
        for command, prefix in checked_commands(lines):
            output = run(command, path, scratch)
            if prefix and not output.strip():
                raise Refusal(f"this printed nothing to check: {command.strip()}")
            if prefix and outputs.setdefault(prefix, output) != output:
                raise Refusal(f"two RUN lines with the prefix {prefix} print different things")
    if not outputs:
        raise Refusal("no RUN line ends in '| FileCheck %s'")
    return outputs


def as_pattern(line, variables):
    """`variables` has the FileCheck variable of each value so far, and gains this line's."""

    def replacement(match):
        if match["place"]:
            return "{{.*}}"
        if not (value := match["value"]):
            return "{{" + re.escape(match[0]) + "}}"
        if value in variables and not _DEFINITION_GOES_ON.match(line, match.end()):
            return f"%[[{variables[value]}]]"
        if value not in variables:
            name = re.sub(r"\W", "_", value if value[0].isalpha() else f"v{value}").upper()
            while name in variables.values():
                name += "_"
            variables[value] = name
        return f"%[[{variables[value]}:.*]]"

    return _SPECIAL.sub(replacement, line.rstrip())


def check_groups(output, prefix):
    """The checks of each function of the output, with its name. Any before the first have none."""
    groups, variables, follows = [(None, [])], {}, False
    for line in output.splitlines():
        if line.strip() in ("", "// -----"):
            follows = False
            continue
        if function := _FUNCTION.fullmatch(line):
            variables = {}
            groups.append((function[2], [f"// {prefix}-LABEL: {function[1]}"]))
            groups[-1][1].append(f"// {prefix}-SAME: {as_pattern(function[3], variables)}")
        else:
            directive = f"{prefix}-NEXT" if follows else prefix
            groups[-1][1].append(f"// {directive}: {as_pattern(line, variables)}")
        follows = True
    return groups


def find_function(lines, name, start):
    """Where checks for the function go: above it, and above comments that point at its line."""
    for number in range(start, len(lines)):
        if (function := _FUNCTION.fullmatch(lines[number])) and function[2] == name:
            while number > start and re.match(r"\s*// expected-", lines[number - 1]):
                number -= 1
            return number
    return None


def with_checks(lines, outputs):
    """FileCheck reads them in order, so a new or moved function's follow the last ones."""
    header_end = 1 + max(number for number, line in enumerate(lines) if "// RUN:" in line)
    inserted = defaultdict(list, {header_end: [NOTE]})
    for prefix, output in outputs.items():
        place = header_end
        for name, checks in check_groups(output, prefix):
            place = find_function(lines, name, place) or place
            inserted[place] += checks
    numbered = enumerate([*lines, ""])
    return "\n".join(each for number, line in numbered for each in (*inserted[number], line))


def updated_text(path, may_replace):
    lines = path.read_text().splitlines()
    outputs = outputs_by_prefix(lines, path.resolve())
    kinds = r"(-(NEXT|SAME|LABEL|NOT|DAG|EMPTY|COUNT-\d+))?(\{LITERAL\})?"
    check = re.compile(rf"\s*// *({'|'.join(map(re.escape, outputs))}){kinds}:")
    if NOTE not in lines and not may_replace and any(map(check.match, lines)):
        raise Refusal("its checks were written by hand; --replace overwrites them")
    return with_checks([line for line in lines if line != NOTE and not check.match(line)], outputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--replace", action="store_true", help="overwrite hand-written checks")
    arguments, status = parser.parse_args(), 0
    for path in arguments.files:
        try:
            path.write_text(updated_text(path, arguments.replace))
        except (Refusal, OSError, UnicodeError) as error:
            print(f"{path}: error: {getattr(error, 'strerror', error)}", file=sys.stderr)
            status = 1
    sys.exit(status)


if __name__ == "__main__":
    main()
