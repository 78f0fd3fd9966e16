"""Generic tools that work on a message of any type, and share one path syntax."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.tools._compat.checking import Break as Break
    from dynproto.tools._compat.checking import check_compatibility as check_compatibility
    from dynproto.tools._declared_types import declared_type as declared_type
    from dynproto.tools._diff.comparing import Difference as Difference
    from dynproto.tools._diff.comparing import diff as diff
    from dynproto.tools._diff.long_values import Mismatch as Mismatch
    from dynproto.tools._diff.long_values import mismatch as mismatch
    from dynproto.tools._diff.versions import as_one_version as as_one_version
    from dynproto.tools._editing import append as append
    from dynproto.tools._editing import delete as delete
    from dynproto.tools._editing import update as update
    from dynproto.tools._identify.ranking import Candidate as Candidate
    from dynproto.tools._identify.ranking import Choice as Choice
    from dynproto.tools._identify.ranking import choose_type as choose_type
    from dynproto.tools._identify.ranking import identify as identify
    from dynproto.tools._losses import Losses as Losses
    from dynproto.tools._paths.following import Match as Match
    from dynproto.tools._paths.steps import EVERY as EVERY
    from dynproto.tools._paths.steps import Step as Step
    from dynproto.tools._redact import redact as redact
    from dynproto.tools._rewriting.locating import locate as locate
    from dynproto.tools._rewriting.rewrite import rewrite as rewrite
    from dynproto.tools._select import Filter as Filter
    from dynproto.tools._select import Path as Path
    from dynproto.tools._select import Row as Row
    from dynproto.tools._select import path_completions as path_completions
    from dynproto.tools._select import rows as rows
    from dynproto.tools._select import select as select
    from dynproto.tools._sizes import Element as Element
    from dynproto.tools._sizes import SizeNode as SizeNode
    from dynproto.tools._sizes import largest as largest
    from dynproto.tools._sizes import size_tree as size_tree
    from dynproto.tools._sizes import sizes as sizes
    from dynproto.tools._to_python import to_python as to_python
    from dynproto.tools._types import find_type as find_type
    from dynproto.tools._types import message_types as message_types
    from dynproto.tools._types import outermost_type as outermost_type
    from dynproto.tools._validating import RuleError as RuleError
    from dynproto.tools._validating import Violation as Violation
    from dynproto.tools._validating import validate as validate
    from dynproto.tools._viewing.parts import Part as Part
    from dynproto.tools._walk import walk as walk

offer(
    __name__,
    {
        "_compat.checking": "Break check_compatibility",
        "_declared_types": "declared_type",
        "_diff.comparing": "Difference diff",
        "_diff.long_values": "Mismatch mismatch",
        "_diff.versions": "as_one_version",
        "_editing": "append delete update",
        "_identify.ranking": "Candidate Choice choose_type identify",
        "_losses": "Losses",
        "_paths.following": "Match",
        "_paths.steps": "EVERY Step",
        "_redact": "redact",
        "_rewriting.locating": "locate",
        "_rewriting.rewrite": "rewrite",
        "_select": "Filter Path Row path_completions rows select",
        "_sizes": "Element SizeNode largest size_tree sizes",
        "_to_python": "to_python",
        "_types": "find_type message_types outermost_type",
        "_validating": "RuleError Violation validate",
        "_viewing.parts": "Part",
        "_walk": "walk",
    },
)
