"""From a Plan to conditions, to samples, to a cleaned Motion."""
