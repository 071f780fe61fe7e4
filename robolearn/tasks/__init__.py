"""What counts as success and failure: the `Task` that users subclass, and the paper's three."""
