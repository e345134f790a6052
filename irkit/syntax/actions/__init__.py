"""The grammar's actions for everything that stands inside an op. Importing them registers them."""

from irkit.syntax.actions import affine, aliases, attributes, elements, literals, locations, types  # noqa: F401
