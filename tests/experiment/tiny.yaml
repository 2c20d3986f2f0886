# An M/M/1 queue at half load, whose mean latency is 2 s, beside a slower computer in the vehicle.
duration: 60 s
replications: 3
vehicles:
  mobility: {model: parked, count: 1}
  computer: {threads: 1, frequency: 0.8 GHz}
tasks:
  job: {rate: 0.5/s, size: {exponential: 1 Mbit}, cycles_per_bit: 1000}
rsus: {count: 1}
radio: {model: ideal}
servers: {threads: 1, frequency: 1 GHz}
schedulers: [nearest, local]
