"""Reads TensorFlow models, in any of their formats, as modules of the `tf` dialect.

A source is first read as a `Model`: graphs, the values of variables, and signatures. The importer
then builds ops for the nodes between the chosen inputs and outputs.
"""

from irkit.frontend.description import describe
from irkit.frontend.importer import import_tensorflow
from irkit.frontend.loading import load_tensorflow
from irkit.frontend.reference import tensorflow_reference as tensorflow_reference

__all__ = ["describe", "import_tensorflow", "load_tensorflow"]
