description: A small town from a SUMO trace, with two task types, handovers and failing servers.

seed: 1
replications: 5
warmup: 10 s                # the run is as long as the trace

vehicles:
  mobility: {model: trace, file: city-fcd.xml.gz}   # SUMO FCD, ns-2, a GPS log or a .sumocfg
  computer: {frequency: 1.5 GHz, quality: 0.4}

tasks:
  hazard:                   # small and urgent
    rate: 0.5/s
    size: {lognormal: [200 kbit, 80 kbit]}
    cycles_per_bit: 800
    result_size: 2 kbit
    deadline: 150 ms
  mapping:                  # large and patient
    rate: 0.1/s
    size: {uniform: [2 Mbit, 6 Mbit]}
    cycles_per_bit: 1000
    result_size: 100 kbit
    deadline: {uniform: [1 s, 3 s]}
    importance: {uniform: [0.1, 0.8]}

rsus: {count: 9, placement: density, radius: 300 m}   # or spacing: 400 m, or file: sites.csv

radio:
  model: 3gpp
  environment: urban
  retransmissions: 1
  handover: {hysteresis: 2 dB, interruption: 40 ms}

servers:
  threads: 8
  threads_per_task: 4
  frequency: 2.5 GHz
  speeds: [0.6, 1]
  quality: {uniform: [0.7, 1]}
  background_load: {uniform: [0, 0.4]}
  idle_power: 20 W

backhaul: {topology: mesh, bandwidth: 1 Gbit/s, delay: 2 ms}   # or file: network.graphml

faults:
  servers: {up: {exponential: 10 min}, down: {uniform: [10 s, 30 s]}}
  retries: 1

decisions: {interval: 20 ms}
schedulers: [nearest, earliest-finish, greedy, mcts]
