"""Exploration, labels, networks, projections and refinement."""
