"""The facts about a field or a type that take some working out."""
