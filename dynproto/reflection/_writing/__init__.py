"""What the readers of other formats encode with. Their bytes then become a message's span."""
