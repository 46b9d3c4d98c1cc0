"""The device "onnxruntime", which hands stretches of a session's steps to ONNX Runtime."""
