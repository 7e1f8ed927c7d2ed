"""JSON Schema alone: what a schema means, and whether one includes another."""
