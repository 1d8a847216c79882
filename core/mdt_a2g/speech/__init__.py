"""Samples, prosody, and the paper's audio features."""
