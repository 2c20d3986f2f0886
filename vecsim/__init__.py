"""A discrete-event simulator for vehicular edge computing."""
