"""The Newton method on the dual of the conic program."""
