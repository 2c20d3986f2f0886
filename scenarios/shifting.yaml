# A town's main road on which demand moves between three applications. Each has its own slice of every
# cell's band, and all compete for the servers' caches. A controller sets both once a second.
description: Demand shifts between three task types that share the band and the caches
duration: 180 s             # two rounds of three phases
warmup: 10 s
seed: 1
replications: 5

vehicles:
  mobility: {model: highway, length: 2 km, arrival_rate: 0.25/s, speed: 36 km/h, two_way: true}

tasks:
  perception:               # a camera frame for a detector; busiest first
    rate: 0.5/s
    profile: {0 s: 3, 30 s: 1}
    period: 90 s
    size: {uniform: [1 Mbit, 2 Mbit]}
    cycles_per_bit: 300
    result_size: 10 kbit
    deadline: {uniform: [200 ms, 500 ms]}
    importance: {uniform: [0.6, 1]}
    service: {count: 6, size: 15 MB, zipf: 0.8}       # detectors
  mapping:                  # a point cloud to match against a tile of the map; busiest second
    rate: 0.1/s
    profile: {30 s: 3, 60 s: 1}
    period: 90 s
    size: {uniform: [4 Mbit, 12 Mbit]}
    cycles_per_bit: 200
    result_size: 100 kbit
    deadline: {uniform: [1 s, 3 s]}
    importance: {uniform: [0.3, 0.7]}
    service: {count: 20, size: 25 MB, zipf: 0.6}      # tiles
  assistant:                # a passenger's spoken question, with a picture; busiest last
    rate: 0.2/s
    profile: {60 s: 5}
    period: 90 s
    size: {uniform: [0.5 Mbit, 2.5 Mbit]}
    cycles_per_bit: 500
    result_size: 50 kbit
    deadline: {uniform: [500 ms, 1.5 s]}
    importance: {uniform: [0.1, 0.5]}
    service: {count: 12, size: 50 MB, zipf: 1}        # speech and language models

rsus: {spacing: 500 m, radius: 300 m}

radio:
  model: 3gpp
  environment: urban
  bandwidth: 10 MHz
  slices: {period: 1 s}

servers:
  threads: 16
  threads_per_task: 4
  frequency: 2.5 GHz
  speeds: [0.6, 1.0]
  cache: {storage: 300 MB, policy: lru}               # a quarter of all the services

backhaul: {topology: line, bandwidth: 1 Gbit/s, delay: 2 ms}

decisions: {interval: 20 ms, reach: 2}

# The first three place tasks with `priced`, and differ only in how they share the band and the caches.
schedulers: [equal-shares, load-shares, ddpg]
