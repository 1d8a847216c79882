"""Model files, ONNX Runtime sessions and the worker process."""
