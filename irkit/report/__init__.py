"""Showing people what the compiler did: the HTML report, the graph, and the use of memory."""
