# The room of Zhou et al. (2019) as their text gives it, with Helbing's constants where it gives none.
# Nearly everyone gets out without a robot, where the paper counts 262: see `evacuation` for a room that jams.
kind: crowd
description: The evacuation paper's room as written, in which the exit never jams
seed: 1
replications: 20
duration: 100 s
time_step: 10 ms              # the longest step; shorter ones are taken where stability needs them

room:
  outline: [[0 m, 0 m], [11 m, 0 m], [11 m, 11 m], [0 m, 11 m]]
  exits:                      # gaps in the outline; everyone takes the shortest way to one
    - {at: [11 m, 5.5 m], width: 3 m}
  inlets:
    - {at: [0 m, 2.75 m], rate: 1/s}
    - {at: [0 m, 5.5 m], rate: 1/s}
    - {at: [0 m, 8.25 m], rate: 1/s}
  # pillars: [{at: [9.3 m, 5.8 m], radius: 0.5 m}]
  # walls: [[[5 m, 0 m], [5 m, 4 m]]]                   # lines through two or more points
  # obstacles: [[[2 m, 8 m], [4 m, 8 m], [3 m, 9 m]]]   # solid shapes

people:
  count: 100                  # at the start
  radius: 0.3 m               # or a distribution, such as {uniform: [0.25 m, 0.35 m]}
  speed: 6 m/s                # the speed that they want

robot:                        # a square that moves one node of its grid each period
  size: 1 m
  speed: 0.6 m/s
  period: 0.5 s
  grid: [12, 18]              # just inside the first exit, unless `centre` places it
  starts:                     # taken in turn: behind the jam, in front of the exit, and to one side
    - [7.5 m, 3.55 m]
    - [9.9 m, 5.35 m]
    - [9.0 m, 6.85 m]

controllers: [none, random, shuttle]
