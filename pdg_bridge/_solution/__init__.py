"""`plan`, `solve` and the solution that they lead to."""
