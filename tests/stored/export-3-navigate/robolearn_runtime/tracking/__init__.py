"""Finds and follows movers in the scans."""
