"""Two contracts in, changes out."""
