"""Whether two versions of a schema read the same data alike."""
