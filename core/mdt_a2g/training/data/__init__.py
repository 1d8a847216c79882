"""From captured takes to the batches that the trainer reads."""
