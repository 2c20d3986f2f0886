description: About 1,000 vehicles and 500,000 tasks, each decided on its own.
extends: highway
duration: 1000 s
warmup: 0 s
replications: 1
vehicles:
  mobility: {arrival_rate: 1.1/s}
  computer: null
tasks:
  video: {rate: 0.5/s, burst: 1, size: {exponential: 300 kbit}}
servers: {threads: 10, threads_per_task: 1, speeds: [1], background_load: 0}
decisions: {interval: 0 s}
schedulers: [earliest-finish]
