"""What the schedules for a GPU are, how they are chosen, and what their passes share."""
