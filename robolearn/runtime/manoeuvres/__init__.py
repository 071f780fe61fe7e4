"""Fixed rules for a robot that is being held: slow moves that get it a view, or room."""
