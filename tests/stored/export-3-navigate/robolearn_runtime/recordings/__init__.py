"""The one reader of tables and the one reader of bags. They are here because the dry run needs them on the robot."""
