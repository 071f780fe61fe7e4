"""Hydra config groups. Hydra finds a config package only if it has this file."""
