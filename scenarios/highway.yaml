description: Bursts of video clips on a 10 km highway, each more than the servers can do in time.

# Every quantity carries its unit. Most can also be drawn: {uniform: [LOW, HIGH]}, {exponential: MEAN},
# {normal: [MEAN, SD]}, {lognormal: [MEAN, SD]} or {choice: [A, B]}. docs/scenarios.md lists all keys.
duration: 90 s
warmup: 10 s                # inside the duration; its tasks are not counted
seed: 1
replications: 8

vehicles:
  mobility:
    model: highway          # or ring, manhattan, parked, trace
    length: 10 km
    arrival_rate: 0.2/s     # a Poisson process; the road starts as full as it stays
    speed: 40 km/h
  computer: {frequency: 2.5 GHz, quality: 0.3}

tasks:
  video:                    # a name of your choice; there may be several types
    rate: 0.005/s           # bursts, from each vehicle
    burst: {uniform: [20, 40]}
    size: {uniform: [1.38 Mbit, 4.62 Mbit]}
    cycles_per_bit: 1000
    result_size: 10 kbit
    deadline: {uniform: [100 ms, 2 s]}
    importance: {uniform: [0.1, 1]}

rsus: {spacing: 1 km, radius: 550 m}

radio:
  model: rayleigh           # or 3gpp, fixed, ideal
  bandwidth: 10 MHz
  power: 26 dBm
  sharing: fifo             # how uploads share a cell's band: fifo, equal or none
  max_loss: 0.01

servers:                    # one at each RSU; a list is dealt out to them in turn
  threads: [1, 2, 5, 10]
  threads_per_task: all
  frequency: 2.5 GHz
  speeds: [0.4, 0.6, 0.8, 1]   # a scheduler picks one for each task: slower saves energy
  quality: {uniform: [0.6, 1]}
  background_load: {uniform: [0, 0.5]}

backhaul: {topology: line, bandwidth: 1 Gbit/s, delay: 1 ms}

cloud: {threads: 16, threads_per_task: 8, frequency: 2.5 GHz, bandwidth: 50 Mbit/s, delay: 50 ms}

decisions: {interval: 50 ms}   # an RSU collects tasks this long, then places them together
guidance: qoc               # what schedulers maximise: qoc, qos or qoe

# The first is the baseline. Your own: my_file.py:MyClass.
schedulers:
  - greedy
  # With dual prices and a full budget, the three searches all come close to the best plan for a burst.
  - mcts
  - q-learning
  - annealing
  # They differ on equal, tight terms: five plans tried for each burst, and no prices to lean on.
  - {name: mcts, label: mcts-5, budget: 5, prices: false}
  - {name: q-learning, label: q-learning-5, budget: 5, prices: false}
  - {name: annealing, label: annealing-5, budget: 5, prices: false}

# sweep:
#   tasks.video.rate: [0.0025/s, 0.005/s, 0.01/s]
