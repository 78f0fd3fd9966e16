"""The pure engine, which specifies the native one, and the rules and wording that both share."""
