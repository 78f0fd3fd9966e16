"""Edition features as a FeatureSet, custom ones included, which code generators ask for."""

from functools import cache
from importlib import import_module
from typing import Any

import dynproto
from dynproto import FieldDescriptor


def _protos() -> Any:
    return import_module("google.protobuf.descriptor_pb2")


@cache
def _usual_defaults() -> Any:
    module = import_module("google.protobuf.internal.python_edition_defaults")
    return _protos().FeatureSetDefaults.FromString(
        module._PROTOBUF_INTERNAL_PYTHON_EDITION_DEFAULTS
    )


def checked_defaults(defaults: Any) -> Any:
    """Return a copy of a FeatureSetDefaults, or raise TypeError or ValueError."""
    if not isinstance(defaults, _protos().FeatureSetDefaults):
        raise TypeError(f"SetFeatureSetDefaults called with invalid type: {type(defaults)}")
    if defaults.minimum_edition > defaults.maximum_edition:
        low, high = _name(defaults.minimum_edition), _name(defaults.maximum_edition)
        raise ValueError(f"Invalid edition range {low} to {high}")
    previous = 0
    for edition in [each.edition for each in defaults.defaults]:
        if not edition:
            raise ValueError(f"Invalid edition {_name(edition)} specified")
        if edition <= previous:
            raise ValueError(
                "Feature set defaults are not strictly increasing, "
                f"{_name(previous)} is greater than or equal to {_name(edition)}"
            )
        previous = edition
    return type(defaults).FromString(defaults.SerializePartialToString())


def for_linker(defaults: Any, edition: int, usual: Any) -> Any:
    """Return the linker's features of an edition, as a FeatureSetDefaults gives them."""
    given = _defaults_for(edition, defaults).ListFields()
    return usual._replace(**{f.name: value for f, value in given if f.name in usual._fields})


def features_of(element: Any) -> Any:
    if isinstance(element, dynproto.FileDescriptor):
        proto = _proto_of(element)
        legacy = _protos().EDITION_PROTO3 if proto.syntax == "proto3" else _protos().EDITION_PROTO2
        pool: Any = element.pool
        defaults = pool._feature_defaults or _usual_defaults()
        features = _defaults_for(proto.edition or legacy, defaults)
    else:
        proto, features = _proto_of(element), features_of(_parent_of(element))
    features.MergeFrom(proto.options.features)
    if isinstance(element, FieldDescriptor):
        # What proto2 and proto3 say in other ways.
        if proto.label == proto.LABEL_REQUIRED:
            features.field_presence = features.LEGACY_REQUIRED
        if proto.proto3_optional:
            features.field_presence = features.EXPLICIT
        if proto.type == proto.TYPE_GROUP:
            features.message_encoding = features.DELIMITED
        if proto.options.HasField("packed"):
            is_packed = proto.options.packed
            features.repeated_field_encoding = features.PACKED if is_packed else features.EXPANDED
    return features


def _name(edition: int) -> str:
    return str(_protos().Edition.Name(edition))


def _defaults_for(edition: int, defaults: Any) -> Any:
    earlier = [each for each in defaults.defaults if each.edition <= edition]
    if edition < defaults.minimum_edition:
        fault = f"is earlier than the minimum edition {_name(defaults.minimum_edition)}"
    elif edition > defaults.maximum_edition and defaults is not _usual_defaults():
        fault = f"is later than the maximum edition {_name(defaults.maximum_edition)}"
    elif not earlier:
        raise dynproto.SchemaError(f"No valid default found for edition {_name(edition)}")
    else:
        features = _protos().FeatureSet()
        # 5.26 has only the first of these.
        for part in ("features", "fixed_features", "overridable_features"):
            if hasattr(earlier[-1], part):
                features.MergeFrom(getattr(earlier[-1], part))
        return features
    raise dynproto.SchemaError(f"Edition {_name(edition)} {fault} given in the defaults")


def _parent_of(element: Any) -> Any:
    if isinstance(element, FieldDescriptor):
        if element.is_extension:
            return element.extension_scope or element.file
        return element.containing_oneof or element.containing_type
    if isinstance(element, dynproto.EnumValueDescriptor):
        return element.type
    if isinstance(element, dynproto.MethodDescriptor):
        return element.containing_service
    return getattr(element, "containing_type", None) or element.file


def _proto_of(element: Any) -> Any:
    if isinstance(element, FieldDescriptor):
        if element.is_extension:
            return _proto_of(_parent_of(element)).extension[element.index]
        return _proto_of(element.containing_type).field[element.index]
    if isinstance(element, dynproto.OneofDescriptor):
        return _proto_of(element.containing_type).oneof_decl[element.index]
    if isinstance(element, dynproto.EnumValueDescriptor):
        return _proto_of(element.type).value[element.index]
    proto = getattr(_protos(), f"{type(element).__name__}Proto")()
    element.CopyToProto(proto)
    return proto
