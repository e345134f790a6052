"""Compiling several public functions of a module as one library."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from irkit.api import cache
from irkit.api.building import compile_module, promote_state
from irkit.api.donation import donate
from irkit.api.executables.base import Executable
from irkit.api.executables.bundle import Bundle
from irkit.api.options import Options
from irkit.api.targets import TARGETS, tune
from irkit.expressions.ops import Underspecified
from irkit.frontend.linking import keep_only
from irkit.ir import Op
from irkit.ir.digests import digest


def compile_bundle(
    module: Op, entries: Sequence[str], target: str, options: Options, *, caches: bool
) -> Executable:
    """`caches` is false if the caller keeps the result in the cache under a key of its own."""
    variables = promote_state(module, *entries)
    donate(module, entries, options.donate)
    is_cached = caches and options.cache and target != "interpreter"
    model = (digest(module), entries) if is_cached else None
    key_now = partial(cache.key_for, model, options, target)
    if found := cache.find(key := key_now(), options.device):
        return found
    try:
        steps = _together(module.clone(), entries, target, options)
    except Underspecified:  # code that is made at a call packs weights of its own
        steps = {entry: _alone(module.clone(), entry, target, options) for entry in entries}
    bundle = Bundle.with_state(steps, variables)
    if bundle.is_machine_code and cache.may_keep(key, key_now):
        cache.keep(key, bundle)
    return bundle


def _together(
    module: Op, entries: Sequence[str], target: str, options: Options
) -> dict[str, Executable]:
    if options.autotune:
        tune(module, entries, options)
    first = TARGETS[target](module, entries[0], replace(options, cache=False, autotune=0))
    return {entries[0]: first} | {entry: first.sibling(entry) for entry in entries[1:]}


def _alone(module: Op, entry: str, target: str, options: Options) -> Executable:
    keep_only(module, [entry])
    return compile_module(module, entry, target, options)
