"""Metrics of generated motion."""
