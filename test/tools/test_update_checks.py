"""`tools/update_checks.py` writes checks that pass, and that fail when the output changes."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools" / "update_checks.py"

TEST = """\
// RUN: irkit-opt %s --cse --split-input-file \\
// RUN:   | FileCheck %s

// The second sum goes.
func.func @first(%x: i32, %X: i32) -> i32 {
  %a = arith.addi %x, %X : i32
  %b = arith.addi %x, %X : i32
  %c = arith.subi %a, %b : i32
  return %c : i32
}

// -----

func.func @second(%i: index) -> i32 {
  %table = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %0 = tensor.extract %table[%i, %i] : tensor<2x2xi32>
  return %0 : i32
}
"""


def update(*arguments):
    return subprocess.run([sys.executable, TOOL, *arguments], capture_output=True, text=True)


def passes(test, output):
    command = [Path(sys.executable).with_name("filecheck"), test]
    return subprocess.run(command, input=output, text=True, capture_output=True).returncode == 0


def test_the_checks_pin_the_output_but_not_its_names(tmp_path):
    test = tmp_path / "a test.mlir"
    test.write_text(TEST)
    assert update(test).returncode == 0
    written = test.read_text()
    assert "// The second sum goes.\n// CHECK-LABEL: func.func @first(\n" in written
    assert "// CHECK-LABEL: func.func @second(" in written.partition("// -----")[2]
    command = [Path(sys.executable).with_name("irkit-opt"), test, "--cse", "--split-input-file"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert passes(test, output.replace("%", "%renamed_"))
    assert not passes(test, output.replace("subi %", "subi %other_"))
    assert not passes(test, output.replace("[3, 4]", "[3, 5]"))
    assert update(test).returncode == 0 and test.read_text() == written


def test_each_prefix_gets_its_own_checks(tmp_path):
    test = tmp_path / "test.mlir"
    runs = "// RUN: echo a > %t\n// RUN: FileCheck %s --check-prefix=A < %t\n"
    runs += "// RUN: echo '{{b}}' | FileCheck %s\n"
    test.write_text(f"{runs}// CHECK-NOT: old\n// OTHER: kept\n")
    assert update(test, "--replace").returncode == 0
    checks = ["// A: a", r"// CHECK: {{\{\{}}b}}", "// OTHER: kept"]
    assert test.read_text().splitlines()[4:] == checks
    assert passes(test, "{{b}}\n")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("// RUN: echo a | FileCheck %s\n// CHECK: a\n", "written by hand"),
        ("// RUN: false | FileCheck %s\n", "this failed: false"),
        ("// RUN: true | FileCheck %s\n", "printed nothing"),
        ("// RUN: echo a | FileCheck %s\n// RUN: echo b | FileCheck %s\n", "different things"),
        ("// RUN: echo a | FileCheck %s --check-prefixes=A,B\n", "which of the prefixes"),
        ("// RUN: echo a\n", "no RUN line ends in"),
    ],
)
def test_a_refused_file_is_left_as_it_was(tmp_path, text, reason):
    test = tmp_path / "test.mlir"
    test.write_text(text)
    done = update(test)
    assert done.returncode == 1 and reason in done.stderr and test.read_text() == text
