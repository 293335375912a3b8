"""A whole model as one ONNX graph: from the raw columns or pixels to the prediction. It needs the onnx package."""
