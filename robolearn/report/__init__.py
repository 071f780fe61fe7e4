"""TensorBoard, plots, animations and summaries."""
