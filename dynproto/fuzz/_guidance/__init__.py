"""What a run learns of its target, and how that steers the next input."""
