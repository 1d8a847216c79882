"""Work for the worker: what to ask of it, and how its results reach the scene."""
