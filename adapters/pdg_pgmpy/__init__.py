"""pgmpy models in and out of pdg-bridge, and drop-in inference classes."""
