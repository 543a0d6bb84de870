"""The page that `serve` shows: teach words, try them, and improve them from use."""
