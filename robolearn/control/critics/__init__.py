"""One file a critic. A task lists those that it needs in `Task.critics`."""
