"""The DQN that every study shares, and weights in and out."""
