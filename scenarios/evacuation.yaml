# The paper's room with one parameter fitted: the exit is narrowed from 3 m until about 262 people get out
# without a robot, as in the paper. The shipped weights of `parked`, `dqn` and `dqn-cnn` are for this room.
extends: evacuation-paper
description: A jammed exit, and a robot that tries to get more people through it

room:
  exits:
    - {at: [11 m, 5.5 m], width: 1.52 m}

# Also `dqn-cnn`, or a class of your own: my_robot.py:MyRobot. The first is the baseline.
# For another room, run `vecsim train` and name its file: {name: dqn, weights: robot.safetensors}
controllers: [none, random, shuttle, parked, dqn]
