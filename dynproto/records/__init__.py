"""Many messages in a file or stream: framings, compression and pasted forms."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.records._errors import RecordError as RecordError
    from dynproto.records._errors import RecordWarning as RecordWarning
    from dynproto.records._framings.lines import heading as heading
    from dynproto.records._functions import batches as batches
    from dynproto.records._functions import read as read
    from dynproto.records._functions import write as write
    from dynproto.records._listing import File as File
    from dynproto.records._listing import find_files as find_files
    from dynproto.records._listing import without_empty_shards as without_empty_shards
    from dynproto.records._pieces import FRAMINGS as FRAMINGS
    from dynproto.records._pieces import Batch as Batch
    from dynproto.records._pieces import Format as Format
    from dynproto.records._pieces import Place as Place
    from dynproto.records._pieces import Record as Record
    from dynproto.records._readable import JsonDialect as JsonDialect
    from dynproto.records._readable import OddNanError as OddNanError
    from dynproto.records._readable import check_carried as check_carried
    from dynproto.records._readable import json_dialect as json_dialect
    from dynproto.records._reader import Reader as Reader
    from dynproto.records._recognizing import Recognized as Recognized
    from dynproto.records._recognizing import form_by_name as form_by_name
    from dynproto.records._recognizing import framing_by_name as framing_by_name
    from dynproto.records._recognizing import recognize as recognize
    from dynproto.records._splicing import Splicer as Splicer
    from dynproto.records._versions import misread_field as misread_field
    from dynproto.records._versions import reads_alike as reads_alike
    from dynproto.records._writer import Writer as Writer

offer(
    __name__,
    {
        "_errors": "RecordError RecordWarning",
        "_framings.lines": "heading",
        "_functions": "batches read write",
        "_listing": "File find_files without_empty_shards",
        "_pieces": "FRAMINGS Batch Format Place Record",
        "_readable": "JsonDialect OddNanError check_carried json_dialect",
        "_reader": "Reader",
        "_recognizing": "Recognized form_by_name framing_by_name recognize",
        "_splicing": "Splicer",
        "_versions": "misread_field reads_alike",
        "_writer": "Writer",
    },
)
