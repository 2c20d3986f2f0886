"""Gymnasium faces of the world and the crowd."""
