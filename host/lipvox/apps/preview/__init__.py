"""The window that shows what lipvox sees and hears."""
