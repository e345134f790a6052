"""The schedules of matrix products and convolutions. `outer_levels.py` chooses among them."""
