"""Names that protobuf derives from other names."""


def json_name_of(field_name: str) -> str:
    """Return the name with each underscore dropped and the letter after it made a capital."""
    if "_" not in field_name:
        return field_name
    first, *others = field_name.split("_")
    return first + "".join([word[:1].upper() + word[1:] for word in others])


def map_entry_name_of(field_name: str) -> str:
    return json_name_of(f"_{field_name}") + "Entry"
