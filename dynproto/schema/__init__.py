"""Where schemas come from and go: .proto source, generated code, programs and gRPC servers."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.schema._export.json_schema import to_json_schema as to_json_schema
    from dynproto.schema._export.outputs import describe as describe
    from dynproto.schema._export.outputs import export as export
    from dynproto.schema._export.outputs import to_descriptor_set as to_descriptor_set
    from dynproto.schema._load import load as load
    from dynproto.schema._printer import to_source as to_source
    from dynproto.schema._sources.extracting import extract as extract

offer(
    __name__,
    {
        "_export.json_schema": "to_json_schema",
        "_export.outputs": "describe export to_descriptor_set",
        "_load": "load",
        "_printer": "to_source",
        "_sources.extracting": "extract",
    },
)
