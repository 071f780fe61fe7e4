"""Labels, the fit of V, and its refinement inside P."""
