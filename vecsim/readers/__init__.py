"""Users' files as typed tables."""
