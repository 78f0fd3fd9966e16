"""The serialized descriptors that dynproto ships. ORIGINS.md gives their sources and licences."""

from embedded_descriptors import (
    caffe2_proto_caffe2,
    caffe2_proto_torch,
    google_protobuf_any,
    google_protobuf_api,
    google_protobuf_compiler_plugin,
    google_protobuf_cpp_features,
    google_protobuf_descriptor,
    google_protobuf_duration,
    google_protobuf_empty,
    google_protobuf_field_mask,
    google_protobuf_go_features,
    google_protobuf_java_features,
    google_protobuf_source_context,
    google_protobuf_struct,
    google_protobuf_timestamp,
    google_protobuf_type,
    google_protobuf_wrappers,
    onnx,
    tensorflow_core_framework_allocation_description,
    tensorflow_core_framework_tensor_description,
    tensorflow_core_framework_tensor_shape,
    tensorflow_core_framework_types,
    tensorflow_core_protobuf_device_properties,
    tensorflow_lite_toco_model_flags,
    tensorflow_lite_toco_types,
)

__all__ = ["FILES"]

# File name to serialized FileDescriptorProto, each after the files that it imports.
FILES: dict[str, bytes] = {
    module.NAME: module.SERIALIZED
    for module in (
        google_protobuf_descriptor,
        google_protobuf_any,
        google_protobuf_source_context,
        google_protobuf_type,
        google_protobuf_api,
        google_protobuf_compiler_plugin,
        google_protobuf_cpp_features,
        google_protobuf_duration,
        google_protobuf_empty,
        google_protobuf_field_mask,
        google_protobuf_go_features,
        google_protobuf_java_features,
        google_protobuf_struct,
        google_protobuf_timestamp,
        google_protobuf_wrappers,
        caffe2_proto_caffe2,
        caffe2_proto_torch,
        onnx,
        tensorflow_core_framework_allocation_description,
        tensorflow_core_framework_tensor_shape,
        tensorflow_core_framework_types,
        tensorflow_core_framework_tensor_description,
        tensorflow_core_protobuf_device_properties,
        tensorflow_lite_toco_types,
        tensorflow_lite_toco_model_flags,
    )
}
