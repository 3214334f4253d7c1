"""Seeded random programs over most ops, and their check against TensorFlow."""
