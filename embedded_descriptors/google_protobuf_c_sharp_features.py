"""A serialized FileDescriptorProto, written by `dynproto schema --to python`."""

DYNPROTO_FORMAT = 1
NAME = "google/protobuf/c_sharp_features.proto"
SERIALIZED = (
    b"\x0a&google/protobuf/c_sharp_features.proto\x12\x02pb\x1a google/protobuf/descriptor.proto"
    b"\x22k\x0a\x0eCSharpFeatures\x12Y\x0a\x18nullable_reference_types\x18\x01 \x01(\x08B\x1f\x88"
    b"\x01\x01\x98\x01\x04\x98\x01\x03\x98\x01\x01\xa2\x01\x0a\x12\x05false\x18\x84\x07\xb2\x01\x03"
    b"\x08\xea\x07R\x16nullableReferenceTypes:H\x0a\x06csharp\x12\x1b.google.protobuf.FeatureSet"
    b"\x18\xec\x07 \x01(\x0b2\x12.pb.CSharpFeaturesR\x06csharpB9B\x18CSharpFeaturesOuterClassP\x01"
    b"\xaa\x02\x1aGoogle.Protobuf.Reflection"
)
