"""What robolearn reads and stores: run folders, robot models, driving logs and maps."""
