"""The binary codec and comparison of the pure engine. `native` holds their twins."""
