"""Speech input and output in the window."""
