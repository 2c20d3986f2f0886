description: EdgeCloudSim's vehicular sample (sample_app5) under its RANDOM policy, on a 16 km loop with 40 RSUs.

# The figures are those of github.com/CagataySonmez/EdgeCloudSim, scripts/sample_app5/config, with one
# instruction as one cycle. docs/validation.md compares the results, and lists where the models differ.
duration: 60 min
warmup: 3 min
seed: 1

vehicles:
  mobility:
    model: ring
    length: 16 km
    count: 600              # the sample runs 100 to 1,800
    speed: 42.86 km/h       # a lap takes as long as through its stretches of 20, 40 and 60 km/h

# There, a vehicle runs one application, for 3,600 s at a time with pauses of 1 s. Here every vehicle runs all
# three, each at its share of the vehicles x 3600/3601 / its mean gap. Sizes and lengths vary by a tenth.
tasks:
  traffic-management:
    rate: 0.09997/s         # 30%, every 3 s
    size: {uniform: [18 kB, 22 kB]}
    result_size: {uniform: [18 kB, 22 kB]}
    cycles: {uniform: [2.7e+9, 3.3e+9]}
    deadline: 0.5 s
  danger-assessment:
    rate: 0.06998/s         # 35%, every 5 s
    size: {uniform: [36 kB, 44 kB]}
    result_size: {uniform: [18 kB, 22 kB]}
    cycles: {uniform: [9.0e+9, 11.0e+9]}
    deadline: 1 s
  infotainment:
    rate: 0.02333/s         # 35%, every 15 s
    size: {uniform: [18 kB, 22 kB]}
    result_size: {uniform: [72 kB, 88 kB]}
    cycles: {uniform: [18.0e+9, 22.0e+9]}
    deadline: 1.5 s

rsus: {count: 40}

radio: {model: fixed, rate: 10 Mbit/s, sharing: fifo}   # each RSU's WLAN

servers:                    # two time-shared VMs of two cores at 10,000 MIPS, as one computer
  threads: 4
  frequency: 10 GHz
  discipline: sharing
  capacitance: 0            # the sample has no energy model

backhaul: {topology: star, bandwidth: 1 Gbit/s, delay: 5 ms}   # 10 ms from any RSU to any other

cloud:                      # twenty time-shared VMs of two cores at 75,000 MIPS, half behind the WAN, half cellular
  - {threads: 20, frequency: 75 GHz, discipline: sharing, capacitance: 0, bandwidth: 50 Mbit/s, delay: 150 ms}
  - {threads: 20, frequency: 75 GHz, discipline: sharing, capacitance: 0, bandwidth: 20 Mbit/s, delay: 160 ms}

# RANDOM sends a third of the tasks each way: to the edge, over the WAN and over the cellular link.
decisions: {reach: 1}
schedulers: [random]
