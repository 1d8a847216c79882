"""Audio, its features, transcripts, word timing and cues."""
