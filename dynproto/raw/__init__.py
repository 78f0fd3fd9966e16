"""Bytes with no schema, or damaged ones."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.raw._infer import infer as infer
    from dynproto.raw._readings import RawField as RawField
    from dynproto.raw._readings import Reading as Reading
    from dynproto.raw._readings import decode as decode
    from dynproto.raw._salvaging import Salvage as Salvage
    from dynproto.raw._salvaging import salvage as salvage

offer(
    __name__,
    {
        "_infer": "infer",
        "_readings": "RawField Reading decode",
        "_salvaging": "Salvage salvage",
    },
)
