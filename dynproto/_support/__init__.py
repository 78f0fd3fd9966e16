"""What every package may use: errors, limits, suggestions, floats, safe recursion and files."""
