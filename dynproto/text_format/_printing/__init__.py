"""From a message to text."""
