"""Finding schema files wherever they are kept."""
