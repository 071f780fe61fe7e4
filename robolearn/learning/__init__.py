"""Exploration, labels, the fits of P, P- and V, and refinement."""
