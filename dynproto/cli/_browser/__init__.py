"""The screen of `dynproto browse`, and what it shows."""
