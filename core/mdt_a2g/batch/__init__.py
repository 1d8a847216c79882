"""Lists of lines, resuming, and reports."""
