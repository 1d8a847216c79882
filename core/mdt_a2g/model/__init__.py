"""The paper's network and pretrained encoders in torch, and their export to ONNX."""
