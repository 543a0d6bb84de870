"""A board that listens by itself. See docs/alone.md."""
