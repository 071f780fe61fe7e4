"""From a lidar's messages to evidence: what is there, what is free, and what is not known."""
