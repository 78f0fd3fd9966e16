"""The protobuf text format."""
