"""What compiled code is built from: the decorators, their cache, bit sets and the random generator."""
