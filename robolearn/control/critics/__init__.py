"""One file a critic. A recipe lists those of a kind of task, and `Task.critics` adds a user's own."""
