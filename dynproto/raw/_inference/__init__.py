"""Working out a schema from samples: survey, judge, merge types, write descriptors."""
