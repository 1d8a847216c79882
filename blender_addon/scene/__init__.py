"""What is read from a scene, and what is stored in it."""
