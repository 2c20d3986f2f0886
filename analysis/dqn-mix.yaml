# The worlds that the shipped `dqn` was trained on. Each episode is one column of the sweep.
#   vecsim train analysis/dqn-mix.yaml --scheduler dqn --out vecsim/schedulers/dqn.safetensors
extends: highway
schedulers: [dqn]
sweep:
  zip:
    duration:                 [100 s, 100 s, 60 s, 100 s, 60 s, 60 s, 300 s, 100 s]
    tasks.video.rate:         [0.2/s, 0.15/s, 0.3/s, 0.08/s, 0.2/s, 0.2/s, 0.025/s, 0.007/s]
    tasks.video.burst:        [1, 1, 1, 1, 1, 1, 1, {uniform: [10, 40]}]
    servers.threads_per_task: [all, all, all, all, all, 2, all, all]
    servers.threads: [[1, 2, 5, 10], [1, 2, 5, 10], [4, 8], [1, 2, 5, 10], [1, 2, 5, 10], [4, 8], [2, 10], [1, 2, 5, 10]]
    vehicles.computer:
      - null
      - null
      - null
      - null
      - &own {frequency: 2.5 GHz, quality: 0.3}
      - null
      - *own
      - *own
    cloud:
      - null
      - null
      - null
      - null
      - &cloud {threads: 16, threads_per_task: 8, frequency: 2.5 GHz, bandwidth: 50 Mbit/s, delay: 50 ms}
      - null
      - *cloud
      - *cloud
