"""One DQN, one replay buffer, one training loop. Only `networks` and `dqn` import torch."""
