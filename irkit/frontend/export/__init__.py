"""Writes a module of the `tf` dialect as a GraphDef: the way back to TensorFlow."""

from irkit.frontend.export.graphs import export_graph_def

__all__ = ["export_graph_def"]
