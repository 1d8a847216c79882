"""Batches with no window."""
