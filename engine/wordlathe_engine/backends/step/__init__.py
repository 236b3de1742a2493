"""Decoders on the CPU, one step at a time: a graph on ONNX Runtime, attention state, and a decoding loop."""
