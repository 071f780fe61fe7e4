"""Finds a task's target, the routes to it, and the states to practise from."""
