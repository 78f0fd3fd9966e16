import io
import zipfile

import pytest

import dynproto


def proto(package, body, *imports):
    lines = ['syntax = "proto3";', f"package {package};" if package else ""]
    return "\n".join([*lines, *(f'import "{name}";' for name in imports), body, ""])


def names(pool):
    return {file.name for file in pool.files}


def type_of(pool, field):
    return pool.FindFieldByName(field).message_type.full_name


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def load_skipping(*sources, **options):
    """Return the pool and the texts of its warnings, of which there must be some."""
    with pytest.warns(dynproto.SchemaWarning) as caught:
        pool = dynproto.load(*sources, **{"skip_invalid": True} | options)
    return pool, [str(each.message) for each in caught]


def java_class(*strings):
    """Return the beginning of a class file, whose constant pool has a long and these strings."""
    spelt = [text.decode("latin-1").encode().replace(b"\0", b"\xc0\x80") for text in strings]
    pool = b"".join(b"\1" + len(text).to_bytes(2) + text for text in spelt)
    count = (len(strings) + 3).to_bytes(2)
    return b"\xca\xfe\xba\xbe\0\0\0\x34" + count + b"\5" + bytes(8) + pool + bytes(14)
