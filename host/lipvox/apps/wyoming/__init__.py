"""A wake-word and speech-to-text service for Home Assistant, in the Wyoming protocol."""
