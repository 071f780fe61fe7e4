"""Where navigate is practised and tried: maps, courses, boxes and people. Nothing here runs on the robot."""
