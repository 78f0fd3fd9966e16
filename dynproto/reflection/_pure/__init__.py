"""The binary codec and comparison of the pure engine. `_native` holds their twins."""
