"""The evacuation study."""
