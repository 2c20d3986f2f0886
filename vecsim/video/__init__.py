"""Clips, their key frames, and what detectors find in them."""
