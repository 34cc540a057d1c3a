"""Variables, arcs and the PDG that holds them."""
