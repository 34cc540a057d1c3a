"""Every way of passing messages over a clique tree."""
