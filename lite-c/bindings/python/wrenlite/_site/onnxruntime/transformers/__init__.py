"""What applications need of ONNX Runtime's tools to run a model, if those are not installed."""
