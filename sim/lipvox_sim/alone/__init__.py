"""A board alone, twice: its twin in NumPy, and its gateware compiled."""
