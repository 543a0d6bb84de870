"""What `lipvox export core` writes: the core, a model's images, test vectors, a test bench and a Makefile."""
