"""The recipes of the built-in tasks, and the choice of a task's recipe."""
