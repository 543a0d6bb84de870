"""From sound and pictures to the symbols that a board scores. Files and devices take the same way."""
