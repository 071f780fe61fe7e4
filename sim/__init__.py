"""What the simulator loads. This file only makes the folder importable from an editable install."""
