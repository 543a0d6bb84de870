"""What a model holds, and what it saw and heard in one take."""
