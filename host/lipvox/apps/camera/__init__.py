"""Moving a camera by voice."""
