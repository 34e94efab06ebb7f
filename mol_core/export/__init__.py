"""A model as a scikit-learn pipeline or an ONNX graph."""
