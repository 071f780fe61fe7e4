"""Policy evaluation with radial basis functions that adapt (Menache, Mannor and Shimkin), and its maze experiments."""
