"""The tasks. Each imports what it needs only when it runs, which keeps `check` and `plan` quick."""
