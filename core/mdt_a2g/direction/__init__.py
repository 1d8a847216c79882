"""The Plan, and the rules that make one from what was heard."""
