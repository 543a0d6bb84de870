"""How well a model does on takes whose words are known."""
