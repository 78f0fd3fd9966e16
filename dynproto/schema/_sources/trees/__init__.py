"""Trees of files: folders, archives, installed packages and revisions in git."""
