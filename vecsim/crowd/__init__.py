"""The evacuation study: a social-force crowd, and a robot that tries to get more people out."""
