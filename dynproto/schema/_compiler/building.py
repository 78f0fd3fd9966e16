"""Runs the stages that follow parsing."""

from dynproto._support.errors import SchemaError
from dynproto._support.limits import with_headroom
from dynproto.descriptor import DescriptorPool, FileDescriptor
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._linking.linker import link
from dynproto.descriptor._tables import Draft
from dynproto.descriptor._validation import validate
from dynproto.schema._compiler.emitting import emit
from dynproto.schema._compiler.options import interpret_options, interpret_options_for_linking
from dynproto.schema._compiler.source_rules import check_source_rules
from dynproto.schema._compiler.tree import Tree


def build_file(tree: Tree, name: str, pool: DescriptorPool) -> FileDescriptor:
    tree.file.name = name
    with pool._lock:
        if name in pool._tables.files:
            raise SchemaError("the pool already has a file of this name", file=printable(name))
        try:
            declared = with_headroom(_link, tree, pool)
            # An option's value can be a message of this very file, so the pool must have it now.
            pool._publish(declared.draft)
            with_headroom(_check, declared, tree)
            emit(declared, tree)
        except Fault as fault:
            place = tree.place_of(fault.record, fault.part)
            raise tree.source.error(fault.reason, place, fault.element) from None
    return declared.file


def _link(tree: Tree, pool: DescriptorPool) -> Declarations:
    draft = Draft(pool._tables)
    pool._supply_builtins(tree.file, draft)
    interpret_options_for_linking(tree)
    return link(tree.file, b"", pool, draft)


def _check(declared: Declarations, tree: Tree) -> None:
    interpret_options(declared, tree)
    validate(declared)
    check_source_rules(declared)
