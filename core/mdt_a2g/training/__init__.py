"""The paper's objective and trainer, their data, and evaluation. It needs torch."""
