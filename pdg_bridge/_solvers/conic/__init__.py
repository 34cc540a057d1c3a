"""The exponential conic program over the clique marginals, through cvxpy."""
