"""Finding the compromise of a PDG, and proving bounds on its score."""
