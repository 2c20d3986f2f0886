# The set-up of the MCTS offloading paper: one batch of video tasks, placed at once on ten edge servers.
description: One batch of 100 video tasks on ten servers, as in the MCTS paper
duration: 1 s
replications: 20

vehicles:
  mobility: {model: ring, length: 10 km, count: 10, speed: 40 km/h}
  computer: {threads: 1, frequency: 2.5 GHz, quality: 0.3}

tasks:
  video:
    at: [0 s]
    burst: 10                                   # from each vehicle; the paper allows up to 30
    size: {uniform: [1.38 Mbit, 4.62 Mbit]}     # 300 to 1000 frames, 3 Mbit on average
    cycles_per_bit: 1000
    deadline: {uniform: [100 ms, 2 s]}
    importance: {uniform: [0.1, 1]}

rsus: {count: 10, radius: 510 m}                # each covers 1 km of road

radio:
  model: rayleigh
  bandwidth: 10 MHz
  power: 26 dBm
  path_loss_exponent: 4
  rate: crossing                                # the mean rate over a pass through the cell
  sharing: none
  max_loss: 0.01

servers:
  threads: [1, 2, 5, 10]
  threads_per_task: all
  frequency: 2.5 GHz
  speeds: [0.4, 0.6, 0.8, 1.0]
  quality: {uniform: [0.6, 1]}
  background_load: {uniform: [0, 0.5]}

decisions: {scope: region, interval: 1 ms}      # one controller sees the whole batch

# The paper's three methods have neither prices nor polish. `mcts` has both.
schedulers:
  - mcts-paper
  - {name: q-learning, prices: false, polish: false}
  - {name: annealing, prices: false, polish: false}
  - mcts
