"""A board that listens by itself: what its flash needs, and talking to it. See docs/alone.md."""
