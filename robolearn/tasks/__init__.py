"""What counts as success and failure: one file a task."""
