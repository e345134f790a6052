"""What passes ask about structured ops: their loops, and how those go through memory."""
