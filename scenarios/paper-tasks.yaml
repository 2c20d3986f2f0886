description: Energy and utility against 10 to 200 tasks, the MCTS paper's Figures 6 and 7
extends: paper.yaml
sweep:
  vehicles.mobility.count: [1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20]    # ten tasks each
