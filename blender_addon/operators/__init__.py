"""The add-on's operators."""
