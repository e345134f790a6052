"""Takes the name of a built-in pass."""

from irkit.rewrite import Pass, register_pass


@register_pass("cse")
class Impostor(Pass):
    pass
