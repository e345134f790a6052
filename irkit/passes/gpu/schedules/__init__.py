"""What the schedules for a GPU are, how they are chosen, and which ops share one."""
