"""Maps: the one that the user gives, and the one that the scans draw."""
