"""The forms in which a pool is shown or saved."""
