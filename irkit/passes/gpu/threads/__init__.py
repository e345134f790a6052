"""Building the code that each thread of a scheduled kernel runs."""
