"""Programs written for `google.protobuf`, with the drop-in and without."""
