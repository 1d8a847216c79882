"""Transcripts, their markup, and the time of each word."""
