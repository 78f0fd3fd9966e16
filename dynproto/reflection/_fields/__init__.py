"""What users get from fields and give to them: containers, enums, extensions, assignment."""
