"""The verbs of the `opwright` command, one to a module. Each imports what is slow only when run."""
