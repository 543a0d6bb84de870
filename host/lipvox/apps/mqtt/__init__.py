"""Commands over MQTT, as one event entity of Home Assistant."""
