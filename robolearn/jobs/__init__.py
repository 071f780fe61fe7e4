"""What each command does, from checked settings to a finished folder. The commands and the API both call these."""
