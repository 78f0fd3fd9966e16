"""A FileDescriptorProto as plain records, read and written with no message class."""
