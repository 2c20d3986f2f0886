description: Utility and accuracy against the deadline for each guidance, the MCTS paper's Figures 3 and 4
extends: paper.yaml
vehicles:
  mobility: {count: 5}                          # 50 tasks; the paper says only 10 to 100
schedulers: [mcts-paper, mcts]
sweep:
  tasks.video.deadline: [100 ms, 300 ms, 500 ms, 700 ms, 1000 ms, 1500 ms, 2000 ms]
  guidance: [qoc, qos, qoe]
