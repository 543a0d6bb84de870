"""From the replies of a board to words, or to none."""
