"""Fits P, P- and the opponent to driving data."""
