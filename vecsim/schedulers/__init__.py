"""From a decision problem to a plan. Schedulers know nothing of the world."""
