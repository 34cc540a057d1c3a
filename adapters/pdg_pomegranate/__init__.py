"""pomegranate models in and out of pdg-bridge, and drop-in prediction."""
