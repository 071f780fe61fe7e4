"""Benchmarks beside tuned peers."""
