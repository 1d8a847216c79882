"""The library of gestures as data files, hand shapes, and how a key is reached."""
