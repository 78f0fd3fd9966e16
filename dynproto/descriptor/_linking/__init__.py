"""From a file's records to descriptors that refer to each other."""
