"""The binary codec, comparison and checks of the pure engine. `native` holds their twins."""
