"""Runs the stages that follow parsing."""

from dynproto._support.errors import SchemaError
from dynproto.descriptor import DescriptorPool, FileDescriptor
from dynproto.descriptor._base import complete
from dynproto.descriptor._fault import Fault, printable
from dynproto.descriptor._linking.declaring import Declarations
from dynproto.descriptor._linking.linker import link
from dynproto.descriptor._linking.tables import Draft
from dynproto.descriptor._serialized.reader import read
from dynproto.descriptor._serialized.records import FileOptions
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
            builtins = Draft(pool._tables)
            pool._supply_builtins(tree.file, builtins)
            pool._publish(builtins)
            build = _build_aside if tree.may_use_own_extensions() else _build_in_place
            declared = build(tree, pool)
        except Fault as fault:
            source, place = tree.source, tree.place_of(fault.record, fault.part)
            raise fault.in_file(source.name, *source.locate(place), source.line_at(place)) from None
        declared.draft.warn()
        pool._publish(declared.draft)
    return declared.file


def _build_in_place(tree: Tree, pool: DescriptorPool) -> Declarations:
    declared = _link(tree, pool)
    # An option's value can hold an Any of this very file, whose type is looked up in the pool.
    with declared.draft.lending_symbols():
        _finish(declared, tree)
    return declared


def _build_aside(tree: Tree, pool: DescriptorPool) -> Declarations:
    """Options are read with published extensions, and those cannot be taken back on failure."""
    file = tree.file
    # Linking first in the real pool finds clashes, and words what is missing with all in view.
    _link(tree, pool)
    aside = pool._part([*file.dependency, *file.option_dependency])
    declared = _link(tree, aside)
    aside._publish(declared.draft)
    _finish(declared, tree)
    return link(file, declared.file.serialized_pb, pool, Draft(pool._tables), True)


def _link(tree: Tree, pool: DescriptorPool) -> Declarations:
    interpret_options_for_linking(tree)
    return link(tree.file, b"", pool, Draft(pool._tables), True)


def _finish(declared: Declarations, tree: Tree) -> None:
    interpret_options(declared, tree)
    complete(declared.file, _options=read(FileOptions, tree.file.options))
    validate(declared, True)
    check_source_rules(declared)
    emit(declared, tree)
