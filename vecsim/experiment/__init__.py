"""Replications, sweeps, workers, statistics and the results folder."""
