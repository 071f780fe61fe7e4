"""Tasks as users write them, with no hints. This folder is a --config-dir, and `suite=own` runs them all."""
