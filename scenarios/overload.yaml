description: More work than the edge can do and nowhere else to send it, so the scheduler must choose.
extends: highway
duration: 200 s
vehicles: {computer: null}
tasks:
  video: {rate: 0.2/s, burst: 1}
cloud: null
schedulers: [greedy, mcts, priced, earliest-finish]
