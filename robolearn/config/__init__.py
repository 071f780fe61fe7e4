"""Typed settings. Nothing here imports torch, so that --help and config errors are quick."""
