# Only Python calls this module.
