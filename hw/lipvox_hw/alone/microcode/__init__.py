"""The program of the engine: what a board alone does, written as arithmetic."""
