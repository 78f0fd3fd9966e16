"""Checking a message against the rules in its schema."""

from dynproto.tools._validating.checking import (
    EvaluationError,
    RuleError,
    Violation,
    validate,
    violations,
)

__all__ = ["EvaluationError", "RuleError", "Violation", "validate", "violations"]
