"""The sections of a report, one to a module. Each defines `SECTION`, and is found by being here."""
