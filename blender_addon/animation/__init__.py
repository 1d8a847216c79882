"""Takes, their keys, and where they play. The user's own animation always keeps playing."""
