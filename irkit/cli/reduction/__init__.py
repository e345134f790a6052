"""`irkit-opt --reduce`: shrinking a module for as long as a command fails on it in the same way."""

from irkit.cli.reduction.search import reduce as reduce
